// What all the characters of a package share: its data and their meshes. SPDX-License-Identifier: MIT
// Only the work that Plan gives may run on another thread.
using System;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;
using System.Threading;

namespace DigiFit
{
    /// <summary>An outfit's meshes, or those of one hair at one offset: for each item, one for each surface.</summary>
    sealed class Piece
    {
        public string Key;
        public int Users;
        public Fitted[] Results;
        public (Item item, Lazy<object>[] meshes)[] Layers;
        public IEnumerable<Lazy<object>> Meshes => Layers.SelectMany(layer => layer.meshes);
    }

    /// <summary>Holds whatever is in use, and the latest few that are not.</summary>
    sealed class Cache
    {
        readonly List<Piece> pieces = new List<Piece>();

        public Piece Find(string key) => pieces.Find(piece => piece.Key == key);

        /// <summary>The piece of that key that is here already, or else this one. It has one more user.</summary>
        public Piece Take(Piece made)
        {
            var piece = Find(made.Key) ?? made;
            pieces.Remove(piece);
            pieces.Insert(0, piece);
            piece.Users++;
            return piece;
        }

        public void Trim(int idle)
        {
            foreach (var piece in pieces.Where(one => one.Users == 0).Skip(idle).ToArray())
            {
                pieces.Remove(piece);
                foreach (var mesh in piece.Meshes.Where(one => one.IsValueCreated)) (mesh.Value as IDisposable)?.Dispose();
                piece.Layers = null;
            }
        }
    }

    sealed class Library
    {
        const int Idle = 16;
        public readonly Item Body;
        public readonly List<Item> Items;
        public readonly string[] Start;
        public readonly Dictionary<string, string[]> Outfits;
        public readonly Settings Settings;
        public readonly SemaphoreSlim Turn = new SemaphoreSlim(1); // so that a crowd's outfit is made once
        public int Users;
        readonly Fit fit;
        readonly List<Way> ways;
        readonly Cache outfits = new Cache(), raised = new Cache(); // apart, so that a hair slider drives no outfit out

        public Library(Package package, bool mirrored)
        {
            var manifest = package.Manifest;
            (fit, ways, Body) = (new Fit(manifest["constants"]), Way.All(mirrored), new Item(manifest["body"], package, true));
            Items = manifest["garments"].Items.Select(entry => new Item(entry, package)).ToList();
            var names = Items.ToDictionary(item => item.Entry["id"].Int, item => item.Name);
            Outfits = manifest["outfits"].Members.ToDictionary(outfit => outfit.Key, outfit => Array.ConvertAll(outfit.Ints, id => names[id]));
            Start = manifest["start"].IsNull ? Items.Where(item => item.Entry["worn"].Bool).Select(item => item.Name).ToArray()
                : Array.ConvertAll(manifest["start"].Ints, id => names[id]);
            Settings = new Settings
            {
                Classic = manifest["settings"]["method"].Text == "CLASSIC", Shrink = true, Clip = true,
                Gap = manifest["settings"]["gap"].Float, Margin = manifest["settings"]["margin"].Float,
            };
        }

        /// <summary>It goes before the first garment that is worn further out.</summary>
        public Item Add(Package file)
        {
            var item = new Item(file.Manifest["garments"].Items.Single(), file);
            var known = Items.Find(other => other.Name == item.Name);
            if (known != null)
                return known.Entry["meshes"].Is(item.Entry["meshes"]) && known.Entry["columns"].Is(item.Entry["columns"])
                    ? known : throw new DigiFitException($"there is another garment \"{item.Name}\" already");
            var place = Items.FindIndex(other => other.Order > item.Order);
            Items.Insert(place < 0 ? Items.Count : place, item);
            return item;
        }

        public void Load(Item item, ISurface[][] surfaces, bool classic)
        {
            var decode = item.Fetch(surfaces, classic, ways);
            lock (fit) decode();
        }

        /// <summary>The work that gives the outfit's piece and then the raised hairs', and whether they are all cached.</summary>
        public (Func<Piece[]> work, bool isCached) Plan((Item item, ISurface[][] surfaces, float offset)[] layers, Settings settings)
        {
            static string Exact(float value) => value.ToString("R", CultureInfo.InvariantCulture);
            var key = $"{settings.Classic} {settings.Shrink} {settings.Clip} {Exact(settings.Gap)} {Exact(settings.Margin)} "
                + string.Join("\0", layers.Select(layer => layer.item.Name));
            var lifted = Enumerable.Range(0, layers.Length).Where(place => layers[place].offset != 0).ToArray();
            var keys = lifted.Select(place => $"{place} {Exact(layers[place].offset)} {key}").Prepend(key).ToArray();
            var found = keys.Select((own, number) => CacheOf(number).Find(own)).ToArray();
            if (found.All(piece => piece != null)) return (() => found, true);
            var results = found[0]?.Results;
            var decodes = Array.ConvertAll(layers, layer => layer.item.Fetch(layer.surfaces, settings.Classic, ways));
            (Item, Lazy<object>[]) Meshes(int place, Fitted result) => (layers[place].item, Array.ConvertAll(layers[place].item.Matches, match => match.Prepare(result)));

            Piece[] Work()
            {
                foreach (var decode in decodes) decode();
                // Hair that is not in the wardrobe is only ever raised.
                var projected = layers.Select(layer => layer.item.Layer).Where(layer => layer.Uv != null).ToArray();
                int PlaceOf(int place) => Array.IndexOf(projected, layers[place].item.Layer);
                if (results == null)
                {
                    var fitted = fit.Solve(projected, settings);
                    results = layers.Select((layer, place) => PlaceOf(place) < 0 ? new Fitted(layer.item.Count) : fitted[PlaceOf(place)]).ToArray();
                    found[0] = new Piece { Key = key, Results = results, Layers = results.Select((result, place) => Meshes(place, result)).ToArray() };
                }
                for (var number = 1; number < found.Length; number++)
                {
                    if (found[number] != null) continue;
                    var place = lifted[number - 1];
                    var result = results[place].Copy();
                    fit.Raise(layers[place].item.Layer, projected.Skip(PlaceOf(place) < 0 ? projected.Length : PlaceOf(place) + 1), settings, layers[place].offset, result);
                    found[number] = new Piece { Key = keys[number], Layers = new[] { Meshes(place, result) } };
                }
                return found;
            }
            return (() => { lock (fit) return Work(); }, false);
        }

        Cache CacheOf(int number) => number == 0 ? outfits : raised;

        /// <summary>Null if one of them has left the cache while the others were made. Otherwise they must be released.</summary>
        public Piece[] Take(Piece[] pieces) =>
            pieces.Any(piece => piece.Layers == null) ? null : pieces.Select((piece, number) => CacheOf(number).Take(piece)).ToArray();

        public void Release(Piece[] pieces)
        {
            foreach (var piece in pieces) piece.Users--;
            outfits.Trim(Users > 0 ? Idle : 0);
            raised.Trim(Users > 0 ? Idle : 0);
        }
    }
}
