// DigiFit's wardrobe for any .NET engine. SPDX-License-Identifier: MIT
// The fit is computed once per outfit, in rest space; skinning and blend shapes then run as usual.
using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading.Tasks;

namespace DigiFit
{
    /// <summary>
    /// One character. Those that are given the same Package share its data and their meshes.
    /// Whatever throws a DigiFitException has changed no surface. Call everything on the engine's main thread.
    /// </summary>
    public sealed class Wardrobe : IDisposable
    {
        readonly Package package;
        readonly Library library;
        readonly Func<Item, IEnumerable<ISurface>> addModel;
        readonly List<ISurface> all;
        readonly Dictionary<Item, (ISurface[][] meshes, ISurface[] attached)> surfaces = new Dictionary<Item, (ISurface[][], ISurface[])>();
        readonly Dictionary<Item, float> offsets = new Dictionary<Item, float>();
        Dictionary<ISurface, object> shown = new Dictionary<ISurface, object>();
        Piece[] pieces = { };
        List<Item> worn = new List<Item>(), pending; // which call is the latest is told by the identity of its list
        bool isDisposed;

        /// <summary>Call Refit after changing them.</summary>
        public Settings Settings;
        public event Action Changed;
        public IEnumerable<string> Garments => library.Items.Select(item => item.Name);
        /// <summary>Innermost first.</summary>
        public IEnumerable<string> Worn => worn.Select(item => item.Name);
        /// <summary>The package's first outfit.</summary>
        public IReadOnlyList<string> WornAtExport => library.Start;
        public IReadOnlyDictionary<string, string[]> Outfits => library.Outfits;
        public bool IsDressing => pending != null;

        /// <summary>Changes nothing until something is worn.</summary>
        /// <param name="mirrored">Whether the engine's importer changes the handedness of vertex positions, as Unity's do.</param>
        /// <param name="addModel">Puts the meshes of a garment's own file on this character's bones, and gives their surfaces.</param>
        public Wardrobe(Package package, IEnumerable<ISurface> surfaces, bool mirrored, Func<Item, IEnumerable<ISurface>> addModel = null)
        {
            (this.package, this.addModel, all) = (package, addModel, surfaces.ToList());
            library = package.Library ?? Package.Decoding(Package.ManifestName, () => new Library(package, mirrored));
            var byNode = ByNode(all);
            foreach (var item in library.Items.Prepend(library.Body).Where(item => !item.Separate)) Assign(item, byNode);
            Settings = library.Settings;
            (package.Library, library.Users) = (library, library.Users + 1);
        }

        public bool IsBody(ISurface surface) => surfaces[library.Body].meshes[0].Contains(surface);

        static ILookup<string, ISurface> ByNode(IEnumerable<ISurface> some) => some.ToLookup(surface => Match.NameKey(surface.Node));

        void Assign(Item item, ILookup<string, ISurface> byNode) => surfaces[item] = (
            Array.ConvertAll(item.Nodes, node => byNode.Contains(Match.NameKey(node))
                ? byNode[Match.NameKey(node)].ToArray() : throw item.Unlike($"it has no mesh \"{node}\"")),
            item.Attached.SelectMany(node => byNode[Match.NameKey(node)]).ToArray());

        ISurface[][] SurfacesOf(Item item)
        {
            if (surfaces.TryGetValue(item, out var own)) return own.meshes;
            var source = item.Source;
            var added = addModel?.Invoke(item).ToArray() ?? throw new DigiFitException($"\"{item.Name}\" is in a file of its own, which needs addModel");
            foreach (var surface in added) surface.Show(false);
            Assign(item, ByNode(added));
            StartSliders(source, added);
            all.AddRange(added);
            return surfaces[item].meshes;
        }

        static void StartSliders(Package source, IEnumerable<ISurface> some)
        {
            if (source.Manifest["sliders"].IsNull) return;
            var byNode = ByNode(some);
            foreach (var node in source.Manifest["sliders"].Members)
                foreach (var slider in node.Members)
                    foreach (var surface in byNode[Match.NameKey(node.Key)]) surface.SetSlider(slider.Key, slider.Float);
        }

        /// <summary>Give every slider the value that the artist set in Blender.</summary>
        public void StartSliders() => StartSliders(package, all);

        /// <summary>Set the blend shape of this name, from 0 to 1, on every mesh, worn or not.</summary>
        public void SetSlider(string name, float value)
        {
            if (all.Count(surface => surface.SetSlider(name, value)) == 0) throw new DigiFitException($"there is no slider \"{name}\"");
        }

        /// <summary>A garment, by its name or by that of its object in Blender.</summary>
        public Item Find(string name) => library.Items.Find(item => item.Name == name)
            ?? library.Items.Find(item => item.Objects.Contains(name)) ?? throw new DigiFitException($"there is no garment \"{name}\"");

        /// <summary>Add a garment from the bytes of its own file, for all the characters of this package. Gives its name.</summary>
        public string AddGarment(byte[] file)
        {
            const string name = "the garment's file";
            return Package.Decoding(name, () => library.Add(package.Garment(file, name))).Name;
        }

        /// <summary>Load a garment's data now, rather than when it is first worn. Gives what the fit reads of it.</summary>
        public Layer Preload(string name)
        {
            foreach (var item in new[] { library.Body, Find(name) }) library.Load(item, SurfacesOf(item), Settings.Classic);
            return Find(name).Layer;
        }

        List<Item> Items(IEnumerable<string> names) => isDisposed ? throw new ObjectDisposedException(nameof(Wardrobe)) : names.Select(Find).Distinct().ToList();

        (Func<Piece[]> work, bool isCached) Plan(List<Item> wanted) =>
            library.Plan(wanted.Prepend(library.Body).Select(item => (item, SurfacesOf(item), offsets.GetValueOrDefault(item))).ToArray(), Settings);

        /// <summary>Put on these garments, innermost first, and hide the others.</summary>
        public void Wear(IEnumerable<string> names)
        {
            var wanted = Items(names);
            pending = null;
            Show(wanted, library.Take(Plan(wanted).work()));
        }

        /// <summary>The same, with a hair offset for each garment.</summary>
        public void Wear(IReadOnlyList<string> names, IReadOnlyList<float> hairOffsets)
        {
            for (var i = 0; i < names.Count; i++) offsets[Find(names[i])] = hairOffsets[i];
            Wear(names);
        }

        /// <summary>
        /// The same on another thread: the old clothes stay until the new ones are ready. False if a later change has
        /// taken its place. It needs the main thread's SynchronizationContext, as Unity has.
        /// </summary>
        public async Task<bool> WearAsync(IEnumerable<string> names)
        {
            var wanted = pending = Items(names);
            Piece[] taken = null;
            await library.Turn.WaitAsync();
            try
            {
                await Task.Yield();
                while (taken == null && pending == wanted)
                {
                    var (work, isCached) = Plan(wanted);
                    taken = library.Take(isCached ? work() : await Task.Run(work));
                }
                foreach (var mesh in taken?.SelectMany(piece => piece.Meshes) ?? new Lazy<object>[0])
                {
                    if (mesh.IsValueCreated || pending != wanted) continue;
                    _ = mesh.Value;
                    await Task.Yield(); // one in a frame
                }
                if (pending != wanted) return false;
                var ready = taken;
                (pending, taken) = (null, null);
                Show(wanted, ready);
                return true;
            }
            finally
            {
                if (pending == wanted) pending = null;
                if (taken != null) library.Release(taken);
                library.Turn.Release();
            }
        }

        void Show(List<Item> wanted, Piece[] taken)
        {
            var meshes = new Dictionary<ISurface, object>();
            foreach (var (item, own) in taken.SelectMany(piece => piece.Layers).Reverse())
                foreach (var (surface, mesh) in surfaces[item].meshes.SelectMany(some => some).Zip(own, (a, b) => (a, b)))
                    if (!meshes.ContainsKey(surface)) meshes[surface] = mesh.Value;
            foreach (var (surface, mesh) in meshes)
            {
                if (shown.GetValueOrDefault(surface) == mesh) continue;
                if (surface is ISharingSurface sharing) sharing.Use((IDisposable)mesh);
                else ((Action<ISurface>)mesh)(surface);
            }
            foreach (var surface in shown.Keys.Except(meshes.Keys).OfType<ISharingSurface>()) surface.Use(null);
            foreach (var (item, own) in surfaces.Where(pair => pair.Key != library.Body))
                foreach (var surface in own.meshes.SelectMany(some => some).Concat(own.attached)) surface.Show(wanted.Contains(item));
            library.Release(pieces);
            (shown, pieces, worn) = (meshes, taken, wanted);
            if (!isDisposed) Changed?.Invoke();
        }

        /// <summary>Put on an outfit that was saved in Blender.</summary>
        public void WearOutfit(string name) =>
            Wear(Outfits.TryGetValue(name, out var names) ? names : throw new DigiFitException($"there is no outfit \"{name}\""));

        /// <summary>What is on, or is about to be.</summary>
        List<Item> Wanted => pending ?? worn;

        IEnumerable<string> With(Item item)
        {
            var kept = Wanted.ToList();
            if (!kept.Contains(item))
            {
                kept.RemoveAll(other => item.Exclusive && other.Category == item.Category);
                var place = kept.FindIndex(other => library.Items.IndexOf(other) > library.Items.IndexOf(item));
                kept.Insert(place < 0 ? kept.Count : place, item);
            }
            return kept.Select(one => one.Name);
        }

        IEnumerable<string> Without(Item item) => Wanted.Where(other => other != item).Select(one => one.Name);

        /// <summary>Put one garment on in its place in the order, and take off any that it replaces.</summary>
        public void Equip(string name) => Wear(With(Find(name)));
        public void Unequip(string name) => Wear(Without(Find(name)));
        public Task<bool> EquipAsync(string name) => WearAsync(With(Find(name)));
        public Task<bool> UnequipAsync(string name) => WearAsync(Without(Find(name)));
        public void Refit() => Wear(Without(null));

        public float GetHairOffset(string name) => offsets.GetValueOrDefault(Find(name));

        /// <summary>Move one hair up (positive) or down, before skinning.</summary>
        public void SetHairOffset(string name, float metres)
        {
            offsets[Find(name)] = metres;
            Raise();
        }

        /// <summary>Put all hair on a hairline of this mean height, in the model's metres.</summary>
        public void SetHairline(float height)
        {
            foreach (var item in library.Items.Where(one => one.Hairline != null)) offsets[item] = height - item.Hairline.Value;
            Raise();
        }

        void Raise()
        {
            if (IsDressing) _ = WearAsync(Without(null));
            else Refit();
        }

        /// <summary>Let go of its meshes. The last character of a package also empties the cache.</summary>
        public void Dispose()
        {
            if (isDisposed) return;
            (isDisposed, pending) = (true, null);
            library.Users--;
            Show(worn, new Piece[0]);
        }
    }
}
