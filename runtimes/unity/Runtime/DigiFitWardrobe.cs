// Binds DigiFit's wardrobe to a model's renderers. SPDX-License-Identifier: MIT
// This file has never run in Unity. Everything in Core has run, under .NET.
using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using UnityEngine;
using UnityEngine.Rendering;

namespace DigiFit
{
    /// <summary>Put it on the root of the package's model, imported with Read/Write on.</summary>
    public sealed class DigiFitWardrobe : MonoBehaviour
    {
        [Tooltip("Where wardrobe.json and its data folder are, inside a Resources folder")]
        public string resourceFolder = "Wardrobe";
        [Tooltip("A saved outfit to start in. Empty: what was worn at the export")]
        public string outfit = "";
        [Tooltip("0 to 7: cut nothing, and put clip values in this UV channel for DigiFitClip. -1: cut the meshes")]
        [Range(-1, 7)] public int clipChannel = -1;

        Surface[] surfaces = { };
        Wardrobe wardrobe;

        /// <summary>Wear, WearOutfit, SetHairOffset and the rest. The package is opened on first use.</summary>
        public Wardrobe Wardrobe => wardrobe ??= Open();

        void Awake() => _ = Wardrobe;

        Wardrobe Open()
        {
            surfaces = GetComponentsInChildren<Renderer>(true).Select(part => new Surface(part, clipChannel)).Where(part => part.Whole != null).ToArray();
            var opened = new Wardrobe(new Package(Read), surfaces, mirrored: true);
            if (outfit == "") opened.Wear(opened.WornAtExport);
            else opened.WearOutfit(outfit);
            return opened;
        }

        byte[] Read(string path)
        {
            var asset = Resources.Load<TextAsset>($"{resourceFolder}/{Path.ChangeExtension(path, null)}".TrimStart('/'));
            if (asset == null) return null;
            var bytes = asset.bytes;
            Resources.UnloadAsset(asset);
            return bytes;
        }

        void OnDestroy()
        {
            foreach (var surface in surfaces) surface.Use(surface.Whole);
        }

        /// <summary>One renderer. The imported mesh is never changed: each outfit gets a new one.</summary>
        sealed class Surface : ISurface
        {
            public readonly Mesh Whole;
            readonly Renderer renderer;
            readonly SkinnedMeshRenderer skinned;
            readonly MeshFilter filter;
            readonly int clipChannel;
            float[] rest;
            Mesh fitted;

            public Surface(Renderer renderer, int clipChannel)
            {
                (this.renderer, this.clipChannel) = (renderer, clipChannel);
                (skinned, filter) = (renderer as SkinnedMeshRenderer, renderer.GetComponent<MeshFilter>());
                Whole = skinned != null ? skinned.sharedMesh : filter != null ? filter.sharedMesh : null;
            }

            public string Node => renderer.name;

            public float[] Positions => rest ??= Whole.isReadable
                ? Whole.vertices.SelectMany(v => new[] { v.x, v.y, v.z }).ToArray()
                : throw new DigiFitException($"\"{Node}\" cannot be read. Turn on Read/Write in the model's import settings");

            public void Show(bool visible) => renderer.enabled = visible;

            public void Reshape(float[] positions, float[] clip, IReadOnlyDictionary<string, float[]> morphs)
            {
                var cut = new Cut(clipChannel < 0 ? clip : new float[clip.Length]);
                var triangles = Enumerable.Range(0, Whole.subMeshCount).Select(part => cut.Triangles(Whole.GetTriangles(part))).ToArray();
                var vertices = new Vector3[clip.Length];
                for (var i = 0; i < vertices.Length; i++) vertices[i] = new Vector3(positions[3 * i], positions[3 * i + 1], positions[3 * i + 2]);
                var mesh = new Mesh { name = Whole.name, indexFormat = IndexFormat.UInt32, vertices = cut.Extend(vertices, Vector3.Lerp) };
                mesh.normals = cut.Extend(Whole.normals, Vector3.Lerp);
                mesh.tangents = cut.Extend(Whole.tangents, Vector4.Lerp);
                mesh.colors = cut.Extend(Whole.colors, Color.Lerp);
                mesh.boneWeights = cut.Extend(Whole.boneWeights, Between);
                mesh.bindposes = Whole.bindposes;
                var uv = new List<Vector2>();
                for (var channel = 0; channel < 8; channel++)
                {
                    Whole.GetUVs(channel, uv);
                    if (channel == clipChannel) mesh.SetUVs(channel, Array.ConvertAll(clip, value => new Vector2(value, 0)));
                    else if (uv.Count > 0) mesh.SetUVs(channel, cut.Extend(uv.ToArray(), Vector2.Lerp));
                }
                mesh.subMeshCount = triangles.Length;
                for (var part = 0; part < triangles.Length; part++) mesh.SetTriangles(triangles[part], part);
                Vector3[] moves = vertices, normals = new Vector3[clip.Length], tangents = new Vector3[clip.Length];
                for (var shape = 0; shape < Whole.blendShapeCount; shape++)
                {
                    for (var frame = 0; frame < Whole.GetBlendShapeFrameCount(shape); frame++)
                    {
                        Whole.GetBlendShapeFrameVertices(shape, frame, moves, normals, tangents);
                        if (morphs.TryGetValue(Whole.GetBlendShapeName(shape), out var more))
                            for (var i = 0; i < moves.Length; i++) moves[i] += new Vector3(more[3 * i], more[3 * i + 1], more[3 * i + 2]);
                        mesh.AddBlendShapeFrame(Whole.GetBlendShapeName(shape), Whole.GetBlendShapeFrameWeight(shape, frame),
                            cut.Extend(moves, Vector3.Lerp), cut.Extend(normals, Vector3.Lerp), cut.Extend(tangents, Vector3.Lerp));
                    }
                }
                Use(mesh);
            }

            static BoneWeight Between(BoneWeight a, BoneWeight b, float t)
            {
                static (int, float)[] Listed(BoneWeight w) =>
                    new[] { (w.boneIndex0, w.weight0), (w.boneIndex1, w.weight1), (w.boneIndex2, w.weight2), (w.boneIndex3, w.weight3) };
                var m = Cut.Skin(Listed(a), Listed(b), t);
                return new BoneWeight
                {
                    boneIndex0 = m[0].joint, boneIndex1 = m[1].joint, boneIndex2 = m[2].joint, boneIndex3 = m[3].joint,
                    weight0 = m[0].weight, weight1 = m[1].weight, weight2 = m[2].weight, weight3 = m[3].weight,
                };
            }

            public void Use(Mesh mesh)
            {
                if (skinned != null)
                {
                    var (bounds, weights) = (skinned.localBounds, Enumerable.Range(0, Whole.blendShapeCount).Select(skinned.GetBlendShapeWeight).ToArray());
                    (skinned.sharedMesh, skinned.localBounds) = (mesh, bounds);
                    for (var shape = 0; shape < weights.Length; shape++) skinned.SetBlendShapeWeight(shape, weights[shape]);
                }
                else if (filter != null) filter.sharedMesh = mesh;
                if (fitted != null) Destroy(fitted);
                fitted = mesh == Whole ? null : mesh;
            }
        }
    }
}
