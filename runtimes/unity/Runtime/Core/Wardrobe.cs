// DigiFit's wardrobe for any .NET engine. SPDX-License-Identifier: MIT
// The fit is computed once per change of outfit, in rest space; skinning and blend shapes then run as usual.
using System;
using System.Collections.Generic;
using System.Linq;

namespace DigiFit
{
    /// <summary>A part of the model with one vertex buffer, as an engine shows it to the wardrobe.</summary>
    public interface ISurface
    {
        /// <summary>The name of the model's node that it is, or is a part of.</summary>
        string Node { get; }
        /// <summary>As imported: x, y and z of each vertex.</summary>
        float[] Positions { get; }
        void Show(bool visible);
        /// <param name="clip">Positive at each hidden vertex.</param>
        /// <param name="morphs">Moves to add to the blend shapes of these names.</param>
        void Reshape(float[] positions, float[] clip, IReadOnlyDictionary<string, float[]> morphs);
    }

    /// <summary>Whatever throws a DigiFitException has changed no surface.</summary>
    public sealed class Wardrobe
    {
        sealed class Item
        {
            public Json Entry;
            public string Name, Mask, NormalMap, Drape;
            public (Json mesh, ISurface[] surfaces)[] Meshes;
            public ISurface[] Attached;
            public Layer Layer;
            public Match[] Matches;
            public int Count;
            public float Offset;
            public float? Hairline;
        }

        readonly Package package;
        readonly Fit fit;
        readonly Item body;
        readonly Item[] garments;
        readonly string model;
        List<Way> ways;
        Item[] worn = { };

        /// <summary>Call Refit after changing them.</summary>
        public Settings Settings;
        public IEnumerable<string> Garments => garments.Select(item => item.Name);
        /// <summary>Innermost first.</summary>
        public IEnumerable<string> Worn => worn.Select(item => item.Name);
        public IReadOnlyList<string> WornAtExport { get; }
        public IReadOnlyDictionary<string, string[]> Outfits { get; }

        /// <summary>Changes nothing until something is worn.</summary>
        /// <param name="mirrored">Whether the engine's importer changes the handedness of vertex positions, as Unity's do.</param>
        public Wardrobe(Package package, IEnumerable<ISurface> surfaces, bool mirrored)
        {
            static T Read<T>(Func<T> value) => Package.Decoding(Package.ManifestName, value);
            var (manifest, byNode) = (package.Manifest, surfaces.ToLookup(surface => Match.NameKey(surface.Node)));
            (this.package, ways) = (package, Way.All(mirrored));
            (model, fit) = Read(() => (manifest["model"].Text, new Fit(manifest["constants"])));
            body = Read(() => ItemOf(manifest["body"], byNode, new Layer { Role = Role.Body }));
            garments = Read(() => manifest["garments"].Items.Select(entry => ItemOf(entry, byNode, new Layer
            {
                Role = entry["covers"].Bool ? Role.Garment : Role.Hair,
                Rigid = entry["rigid"].Bool, Gap = entry["gap"].Float,
                Firmness = entry["firmness"].IsNull ? 0 : entry["firmness"].Float,
                RisingKeys = entry["risingKeys"].Items.Select(key => key.Text).ToArray(),
            })).ToArray());
            WornAtExport = Read(() => garments.Where(item => item.Entry["worn"].Bool).Select(item => item.Name).ToArray());
            var names = Read(() => garments.ToDictionary(item => item.Entry["id"].Int, item => item.Name));
            Outfits = Read(() => manifest["outfits"].Members.ToDictionary(outfit => outfit.Key, outfit => Array.ConvertAll(outfit.Ints, id => names[id])));
            Settings = Read(() => new Settings
            {
                Classic = manifest["settings"]["method"].Text == "CLASSIC", Shrink = true, Clip = true,
                Gap = manifest["settings"]["gap"].Float, Margin = manifest["settings"]["margin"].Float,
            });
            Load(body);
            ways = body.Matches.Select(match => match.Way).Union(ways).ToList(); // for meshes that are symmetrical
        }

        Item ItemOf(Json entry, ILookup<string, ISurface> byNode, Layer layer) => new Item
        {
            Entry = entry, Layer = layer, Name = entry["name"].Text,
            Mask = entry["mask"].TextOrNull, NormalMap = entry["normalMap"].TextOrNull, Drape = entry["drape"].TextOrNull,
            Hairline = entry["hair"].IsNull || entry["hair"]["hairline"].IsNull ? (float?)null : entry["hair"]["hairline"].Floats[1],
            Attached = entry["attached"].IsNull ? new ISurface[0] : entry["attached"].Items.SelectMany(node => byNode[Match.NameKey(node.Text)]).ToArray(),
            Meshes = entry["meshes"].Items.Select(mesh =>
            {
                var found = byNode[Match.NameKey(mesh["node"].Text)].ToArray();
                return found.Length > 0 ? (mesh, found) : throw Unlike($"it has no mesh \"{mesh["node"].Text}\"");
            }).ToArray(),
        };

        DigiFitException Unlike(string cause) => new DigiFitException($"{model} does not match its package: {cause}");

        Item Find(string name) =>
            garments.FirstOrDefault(item => item.Name == name) ?? throw new DigiFitException($"there is no garment \"{name}\"");

        void Load(Item item)
        {
            item.Matches ??= Package.Decoding(Package.ManifestName, () => package.LoadColumns(item.Entry, columns =>
            {
                item.Count = columns["position"].Length / 3;
                item.Layer.Slides = columns.GetValueOrDefault("slides");
                if (columns.ContainsKey("uv")) item.Layer.SetColumns(columns);
                return item.Meshes.SelectMany(part => Match.Find(part.surfaces, columns["position"], part.mesh, ways)
                    ?? throw Unlike($"\"{part.mesh["node"].Text}\" has other vertices")).ToArray();
            }));
            if (item.Mask != null) item.Layer.Mask ??= package.LoadMap(item.Mask);
            if (item.NormalMap != null && Settings.Classic) item.Layer.NormalMap ??= package.LoadMap(item.NormalMap);
            if (item.Drape != null && !Settings.Classic) item.Layer.Drape ??= package.LoadMap(item.Drape);
        }

        /// <summary>Load a garment's data now, rather than when it is first worn. Gives what the fit reads of it.</summary>
        public Layer Preload(string name)
        {
            Load(Find(name));
            return Find(name).Layer;
        }

        /// <summary>Put on these garments, innermost first, and hide the others.</summary>
        public void Wear(IEnumerable<string> names)
        {
            var wanted = names.Select(Find).Distinct().ToArray();
            var items = wanted.Prepend(body).ToArray();
            foreach (var item in items) Load(item);
            // Hair that is not in the wardrobe is only ever raised.
            var projected = items.Select(item => item.Layer).Where(layer => layer.Uv != null).ToArray();
            var fitted = fit.Solve(projected, Settings);
            var results = Array.ConvertAll(items, item =>
            {
                var place = Array.IndexOf(projected, item.Layer);
                var result = place < 0 ? new Fitted(item.Count) : fitted[place];
                if (item.Offset != 0) fit.Raise(item.Layer, projected.Skip(place < 0 ? projected.Length : place + 1), Settings, item.Offset, result);
                return result;
            });
            for (var place = 0; place < items.Length; place++)
                foreach (var match in items[place].Matches) match.Reshape(results[place]);
            foreach (var item in garments)
                foreach (var surface in item.Meshes.SelectMany(part => part.surfaces).Concat(item.Attached)) surface.Show(wanted.Contains(item));
            worn = wanted;
        }

        /// <summary>Put on an outfit that was saved in Blender.</summary>
        public void WearOutfit(string name) =>
            Wear(Outfits.TryGetValue(name, out var names) ? names : throw new DigiFitException($"there is no outfit \"{name}\""));

        public void Refit() => Wear(Worn);

        /// <summary>Move one hair up (positive) or down, before skinning.</summary>
        public void SetHairOffset(string name, float metres)
        {
            Find(name).Offset = metres;
            Refit();
        }

        /// <summary>Put all hair on a hairline of this mean height, in the model's metres.</summary>
        public void SetHairline(float height)
        {
            foreach (var item in garments) item.Offset = height - item.Hairline ?? item.Offset;
            Refit();
        }
    }
}
