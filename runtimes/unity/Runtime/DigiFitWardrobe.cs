// Binds DigiFit's wardrobe to a model's renderers. SPDX-License-Identifier: MIT
// This file has never run in Unity. Everything in Core has run, under .NET.
using System.Collections.Generic;
using System.IO;
using System.Linq;
using UnityEngine;

namespace DigiFit
{
    /// <summary>Put it on the root of the package's model, imported with Read/Write on.</summary>
    public sealed class DigiFitWardrobe : MonoBehaviour
    {
        [Tooltip("Where wardrobe.json and its folders are, inside a Resources folder")]
        public string resourceFolder = "Wardrobe";
        [Tooltip("A saved outfit to start in. Empty: the package's first")]
        public string outfit = "";
        [Tooltip("Put the first outfit on in the background. The character is hidden until then")]
        public bool startAsync;
        [Tooltip("0 to 7: cut nothing, and put clip values in this UV channel for DigiFitClip. -1: cut the meshes")]
        [Range(-1, 7)] public int clipChannel = -1;

        // A clone starts from these.
        [SerializeField, HideInInspector] bool isDressed;
        [SerializeField, HideInInspector] string[] worn = { };
        [SerializeField, HideInInspector] float[] offsets = { };
        [SerializeField, HideInInspector] Settings settings;
        [SerializeField, HideInInspector] List<Renderer> added = new List<Renderer>();
        [SerializeField, HideInInspector] List<string> addedFor = new List<string>();

        static readonly Dictionary<(string, int), Package> packages = new Dictionary<(string, int), Package>();
        static readonly Dictionary<Item, GameObject> models = new Dictionary<Item, GameObject>();
        readonly List<(SkinnedMeshRenderer renderer, int shape, int bodyShape)> followers = new List<(SkinnedMeshRenderer, int, int)>();
        RendererSurface body;
        Wardrobe wardrobe;

        /// <summary>Wear, Equip, SetSlider and the rest. The package is opened on first use.</summary>
        public Wardrobe Wardrobe
        {
            get
            {
                if (wardrobe == null) Open();
                return wardrobe;
            }
        }

        [RuntimeInitializeOnLoadMethod(RuntimeInitializeLoadType.SubsystemRegistration)]
        static void Forget() // the editor may keep statics from the last run
        {
            packages.Clear();
            models.Clear();
        }

        void Awake() => _ = Wardrobe;
        void OnDestroy() => wardrobe?.Dispose();

        /// <summary>Add a garment from its .bytes file and its model, for all the characters of this package. Gives its name.</summary>
        public string AddGarment(TextAsset file, GameObject model)
        {
            var garment = Wardrobe.Find(Wardrobe.AddGarment(file.bytes));
            models[garment] = model;
            return garment.Name;
        }

        RendererSurface[] SurfacesOf(IEnumerable<Renderer> renderers) =>
            renderers.Where(part => !DigiFitLevels.IsLevel(part)).Select(part => new RendererSurface(part, clipChannel)).Where(part => part.Whole != null).ToArray();

        void Open()
        {
            var folder = resourceFolder;
            if (!packages.TryGetValue((folder, clipChannel), out var package))
                package = packages[(folder, clipChannel)] = new Package(path => Read(folder, path));
            var surfaces = SurfacesOf(GetComponentsInChildren<Renderer>(true).Except(added));
            wardrobe = new Wardrobe(package, surfaces, mirrored: true, AddModel);
            body = surfaces.First(wardrobe.IsBody);
            var (names, lifts) = (worn, offsets);
            wardrobe.Changed += () => (isDressed, settings, worn, offsets) =
                (true, wardrobe.Settings, wardrobe.Worn.ToArray(), wardrobe.Worn.Select(wardrobe.GetHairOffset).ToArray());
            IEnumerable<Json> Entries() => wardrobe.Worn.Select(name => wardrobe.Find(name).Entry);
            wardrobe.Changed += () => DigiFitHelpers.Of(gameObject).Dress(Entries());
            wardrobe.Changed += () => DigiFitHeels.Of(gameObject).Dress(Entries());
            if (isDressed)
            {
                wardrobe.Settings = settings;
                wardrobe.Wear(names, lifts);
                return;
            }
            wardrobe.StartSliders();
            if (startAsync) StartHidden();
            else if (outfit == "") wardrobe.Wear(wardrobe.WornAtExport);
            else wardrobe.WearOutfit(outfit);
        }

        async void StartHidden()
        {
            var hidden = GetComponentsInChildren<Renderer>(true);
            void Hide(bool off)
            {
                foreach (var part in hidden.Where(one => one != null)) part.forceRenderingOff = off;
            }
            Hide(true);
            wardrobe.Changed += () => Hide(false);
            await wardrobe.WearAsync(outfit == "" ? wardrobe.WornAtExport : wardrobe.Outfits[outfit]);
        }

        static string Resource(string folder, string path) => $"{folder}/{Path.ChangeExtension(path, null)}".TrimStart('/');

        static byte[] Read(string folder, string path)
        {
            var asset = Resources.Load<TextAsset>(Resource(folder, path));
            if (asset == null) return null;
            var bytes = asset.bytes;
            Resources.UnloadAsset(asset);
            return bytes;
        }

        IEnumerable<ISurface> AddModel(Item garment)
        {
            if (!addedFor.Contains(garment.Name)) Graft(garment);
            var surfaces = SurfacesOf(added.Where((_, number) => addedFor[number] == garment.Name));
            foreach (var surface in surfaces.Where(one => one.Skinned != null))
            {
                for (var shape = 0; shape < surface.Whole.blendShapeCount; shape++)
                {
                    var bodyShape = body.Whole.GetBlendShapeIndex(surface.Whole.GetBlendShapeName(shape));
                    if (bodyShape >= 0) followers.Add((surface.Skinned, shape, bodyShape));
                }
            }
            return surfaces;
        }

        /// <summary>Copy a garment's renderers onto this character's bones. It gets the bones that it lacks.</summary>
        void Graft(Item garment)
        {
            var model = garment.File == null ? models.GetValueOrDefault(garment) : Resources.Load<GameObject>(Resource(resourceFolder, garment.File));
            if (model == null) throw new DigiFitException($"the model of \"{garment.Name}\" cannot be loaded");
            var bones = GetComponentsInChildren<Transform>(true).GroupBy(bone => bone.name).ToDictionary(same => same.Key, same => same.First());
            Transform Own(Transform bone)
            {
                if (bone == null || bone == model.transform) return transform;
                if (bones.TryGetValue(bone.name, out var found)) return found;
                found = bones[bone.name] = new GameObject(bone.name).transform;
                found.SetParent(Own(bone.parent), false);
                (found.localPosition, found.localRotation, found.localScale) = (bone.localPosition, bone.localRotation, bone.localScale);
                return found;
            }
            foreach (var original in model.GetComponentsInChildren<Renderer>(true))
            {
                var copy = Instantiate(original, Own(original.transform.parent), false);
                (copy.name, copy.gameObject.layer) = (original.name, gameObject.layer);
                if (copy is SkinnedMeshRenderer skinned && original is SkinnedMeshRenderer theirs)
                    (skinned.bones, skinned.rootBone) = (theirs.bones.Select(Own).ToArray(), Own(theirs.rootBone));
                added.Add(copy);
                addedFor.Add(garment.Name);
            }
        }

        // The model's animations know nothing of an added garment's blend shapes.
        void LateUpdate()
        {
            foreach (var (part, shape, bodyShape) in followers) part.SetBlendShapeWeight(shape, body.Skinned.GetBlendShapeWeight(bodyShape));
        }
    }
}
