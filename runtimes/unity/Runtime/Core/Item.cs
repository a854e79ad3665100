// SPDX-License-Identifier: MIT
using System;
using System.Collections.Generic;
using System.Linq;

namespace DigiFit
{
    /// <summary>The body or a garment, as all the characters of a package share it.</summary>
    public sealed class Item
    {
        public readonly Json Entry;
        public readonly string Name, Category;
        /// <summary>The path of its own file, if the manifest gives one.</summary>
        public readonly string File;
        internal readonly string[] Objects, Nodes, Attached;
        internal readonly bool Exclusive, Separate;
        internal readonly float Order;
        internal readonly float? Hairline;
        internal readonly Layer Layer;
        internal readonly Package Listing;
        internal Match[] Matches;
        internal int Count;
        readonly string points, mask, normalMap, drape;
        Package source;

        internal Item(Json entry, Package listing, bool isBody = false)
        {
            static string[] Texts(Json list) => list.IsNull ? new string[0] : list.Items.Select(one => one.Text).ToArray();
            (Entry, Listing, Name, File) = (entry, listing, entry["name"].Text, entry["file"].TextOrNull);
            (points, mask, normalMap, drape) = (entry["points"].Text, entry["mask"].TextOrNull, entry["normalMap"].TextOrNull, entry["drape"].TextOrNull);
            (Objects, Attached) = (Texts(entry["objects"]), Texts(entry["attached"]));
            Nodes = entry["meshes"].Items.Select(mesh => mesh["node"].Text).ToArray();
            Separate = File != null || listing.IsGarment;
            Layer = isBody ? new Layer { Role = Role.Body } : new Layer
            {
                Role = entry["covers"].Bool ? Role.Garment : Role.Hair, Rigid = entry["rigid"].Bool, Gap = entry["gap"].Float,
                Firmness = entry["firmness"].IsNull ? 0 : entry["firmness"].Float, RisingKeys = Texts(entry["risingKeys"]),
            };
            Hairline = entry["hair"].IsNull || entry["hair"]["hairline"].IsNull ? (float?)null : entry["hair"]["hairline"].Floats[1];
            var isHair = Layer.Role == Role.Hair; // version 2 has no categories
            (Category, Exclusive, Order) = entry["category"].IsNull
                ? (isHair ? "Hair" : "Garments", isHair, 0) : (entry["category"].Text, entry["exclusive"].Bool, entry["order"].Float);
        }

        /// <summary>The bytes of a small PNG, or null if the package has none.</summary>
        public byte[] Picture => Entry["picture"].IsNull ? null : Listing.Read(Entry["picture"].Text);

        internal Package Source => source ??= File == null ? Listing : Listing.Garment(Listing.Read(File), File);

        internal DigiFitException Unlike(string cause) => new DigiFitException($"{Source.Model} does not match its package: {cause}");

        /// <summary>Fetch what it lacks now, as engines allow only on the main thread. What this gives decodes it, on any.</summary>
        internal Action Fetch(ISurface[][] surfaces, bool classic, List<Way> ways)
        {
            byte[] Lacking(string path, object loaded) => path == null || loaded != null ? null : Source.Read(path);
            var (columnBytes, maskBytes) = (Lacking(points, Matches), Lacking(mask, Layer.Mask));
            var otherBytes = classic ? Lacking(normalMap, Layer.NormalMap) : Lacking(drape, Layer.Drape);
            if (columnBytes != null) _ = surfaces.SelectMany(own => own).Sum(surface => surface.Positions.Length);
            return () =>
            {
                Matches ??= Package.Decoding(points, () => Find(surfaces, Package.Columns(columnBytes, Entry), ways));
                if (Layer.Role == Role.Body && ways[0] != Matches[0].Way) ways.Insert(0, Matches[0].Way); // for meshes that are symmetrical
                if (maskBytes != null) Layer.Mask ??= Package.Decoding(mask, () => Package.Map(maskBytes));
                if (otherBytes != null && classic) Layer.NormalMap ??= Package.Decoding(normalMap, () => Package.Map(otherBytes));
                if (otherBytes != null && !classic) Layer.Drape ??= Package.Decoding(drape, () => Package.Map(otherBytes));
            };
        }

        Match[] Find(ISurface[][] surfaces, Dictionary<string, float[]> columns, List<Way> ways)
        {
            Count = columns["position"].Length / 3;
            Layer.Slides = columns.GetValueOrDefault("slides");
            if (columns.ContainsKey("uv")) Layer.SetColumns(columns);
            return Entry["meshes"].Items.SelectMany((mesh, number) => Match.Find(surfaces[number], columns["position"], mesh, ways)
                ?? throw Unlike($"\"{Nodes[number]}\" has other vertices")).ToArray();
        }
    }
}
