// SPDX-License-Identifier: MIT
// This file has never run in Unity.
using System;
using System.Collections.Generic;
using System.Linq;
using System.Runtime.CompilerServices;
using UnityEngine;
using UnityEngine.Rendering;

namespace DigiFit
{
    /// <summary>An imported mesh's arrays, read once, from which any thread makes fitted ones. It is never changed.</summary>
    sealed class ImportedMesh
    {
        public sealed class Fitted : IDisposable
        {
            public Mesh Mesh;
            public Mesh[] Far; // its levels of detail

            public void Dispose()
            {
                foreach (var mesh in Far.Append(Mesh)) UnityEngine.Object.Destroy(mesh);
            }
        }

        static readonly ConditionalWeakTable<Mesh, Mesh> wholes = new ConditionalWeakTable<Mesh, Mesh>();
        public readonly float[] Positions;
        readonly Mesh whole;
        readonly Vector3[] normals;
        readonly Vector4[] tangents;
        readonly Color[] colors;
        readonly BoneWeight[] weights;
        readonly Vector2[][] uvs = new Vector2[8][];
        readonly int[][] triangles;
        readonly List<(string name, float weight, Vector3[][] changes)> frames = new List<(string, float, Vector3[][])>();

        /// <summary>The imported mesh, even from the fitted one that a clone starts with.</summary>
        public static Mesh WholeOf(Mesh mesh) => mesh != null && wholes.TryGetValue(mesh, out var whole) ? whole : mesh;

        public ImportedMesh(Mesh mesh)
        {
            if (!mesh.isReadable) throw new DigiFitException($"\"{mesh.name}\" cannot be read. Turn on Read/Write in the model's import settings");
            var vertices = mesh.vertices;
            Positions = new float[3 * vertices.Length];
            for (var i = 0; i < vertices.Length; i++) (Positions[3 * i], Positions[3 * i + 1], Positions[3 * i + 2]) = (vertices[i].x, vertices[i].y, vertices[i].z);
            (whole, normals, tangents, colors, weights) = (mesh, mesh.normals, mesh.tangents, mesh.colors, mesh.boneWeights);
            triangles = Enumerable.Range(0, mesh.subMeshCount).Select(part => mesh.GetTriangles(part)).ToArray();
            var uv = new List<Vector2>();
            for (var channel = 0; channel < uvs.Length; channel++)
            {
                mesh.GetUVs(channel, uv);
                uvs[channel] = uv.ToArray();
            }
            for (var shape = 0; shape < mesh.blendShapeCount; shape++)
            {
                for (var frame = 0; frame < mesh.GetBlendShapeFrameCount(shape); frame++)
                {
                    var changes = new[] { new Vector3[vertices.Length], new Vector3[vertices.Length], new Vector3[vertices.Length] };
                    mesh.GetBlendShapeFrameVertices(shape, frame, changes[0], changes[1], changes[2]);
                    frames.Add((mesh.GetBlendShapeName(shape), mesh.GetBlendShapeFrameWeight(shape, frame), changes));
                }
            }
        }

        public Func<IDisposable> Prepare(float[] positions, float[] clip, IReadOnlyDictionary<string, float[]> morphs, int clipChannel)
        {
            Vector3[] Plus(Vector3[] values, float[] more) =>
                more == null ? values : values.Select((value, i) => value + new Vector3(more[3 * i], more[3 * i + 1], more[3 * i + 2])).ToArray();
            var cut = new Cut(clipChannel < 0 ? clip : new float[clip.Length]);
            var kept = Array.ConvertAll(triangles, cut.Triangles);
            var vertices = cut.Extend(Plus(new Vector3[clip.Length], positions), Vector3.Lerp);
            var own = (cut.Extend(normals, Vector3.Lerp), cut.Extend(tangents, Vector4.Lerp), cut.Extend(colors, Color.Lerp), cut.Extend(weights, Between));
            var ownUvs = Array.ConvertAll(uvs, uv => cut.Extend(uv, Vector2.Lerp));
            if (clipChannel >= 0) ownUvs[clipChannel] = Array.ConvertAll(clip, value => new Vector2(value, 0));
            var shapes = frames.ConvertAll(frame => frame.changes
                .Select((values, kind) => cut.Extend(Plus(values, kind == 0 ? morphs.GetValueOrDefault(frame.name) : null), Vector3.Lerp)).ToArray());

            // Unity skins every vertex of a mesh, so a coarser level keeps only those that it uses.
            Func<Mesh> Level(int[][] parts, int[] used)
            {
                T[] Used<T>(T[] values) => used == null || values.Length == 0 ? values : Array.ConvertAll(used, vertex => values[vertex]);
                var indices = used == null ? parts : Array.ConvertAll(parts, part => Array.ConvertAll(part, vertex => Array.BinarySearch(used, vertex)));
                var (places, columns) = (Used(vertices), (Used(own.Item1), Used(own.Item2), Used(own.Item3), Used(own.Item4)));
                var (channels, moves) = (Array.ConvertAll(ownUvs, Used), shapes.ConvertAll(shape => Array.ConvertAll(shape, Used)));
                return () =>
                {
                    var mesh = new Mesh { name = whole.name, indexFormat = IndexFormat.UInt32, vertices = places };
                    (mesh.normals, mesh.tangents, mesh.colors, mesh.boneWeights) = columns;
                    (mesh.bindposes, mesh.subMeshCount) = (whole.bindposes, indices.Length);
                    for (var channel = 0; channel < channels.Length; channel++)
                        if (channels[channel].Length > 0) mesh.SetUVs(channel, channels[channel]);
                    for (var part = 0; part < indices.Length; part++) mesh.SetTriangles(indices[part], part);
                    for (var i = 0; i < moves.Count; i++) mesh.AddBlendShapeFrame(frames[i].name, frames[i].weight, moves[i][0], moves[i][1], moves[i][2]);
                    mesh.RecalculateUVDistributionMetrics(); // for mipmap streaming
                    wholes.Add(mesh, whole);
                    return mesh;
                };
            }
            var near = Level(kept, null);
            var far = Levels.Of(kept, Array.ConvertAll(vertices, v => new System.Numerics.Vector3(v.x, v.y, v.z)), clipChannel < 0 ? new float[vertices.Length] : clip)
                .Select(parts => Level(parts, parts.SelectMany(part => part).Append(0).Distinct().OrderBy(vertex => vertex).ToArray())).ToArray();
            return () => new Fitted { Mesh = near(), Far = Array.ConvertAll(far, level => level()) };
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
    }
}
