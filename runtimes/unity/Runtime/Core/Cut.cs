// Clipping with geometry alone. SPDX-License-Identifier: MIT
using System;
using System.Collections.Generic;
using System.Linq;

namespace DigiFit
{
    /// <summary>Cuts triangles where the vertices' clip values cross 0. Old vertices keep their numbers; new ones follow.</summary>
    public sealed class Cut
    {
        readonly float[] clip;
        readonly Dictionary<(int, int), int> made = new Dictionary<(int, int), int>();
        readonly List<(int seen, int hidden, float along)> edges = new List<(int, int, float)>();

        public Cut(float[] clip) => this.clip = clip;

        int Between(int seen, int hidden)
        {
            if (made.TryAdd((seen, hidden), clip.Length + edges.Count)) edges.Add((seen, hidden, clip[seen] / (clip[seen] - clip[hidden])));
            return made[(seen, hidden)];
        }

        /// <summary>What is left of these triangles. Call it for all of a mesh's before Extend.</summary>
        public int[] Triangles(int[] indices)
        {
            var (kept, polygon) = (new List<int>(indices.Length), new int[4]);
            for (var at = 0; at < indices.Length; at += 3)
            {
                var corners = 0;
                for (var c = 0; c < 3; c++)
                {
                    int a = indices[at + c], b = indices[at + (c + 1) % 3];
                    if (clip[a] <= 0) polygon[corners++] = a;
                    if (clip[a] <= 0 != clip[b] <= 0) polygon[corners++] = clip[a] <= 0 ? Between(a, b) : Between(b, a);
                }
                for (var c = 2; c < corners; c++)
                {
                    kept.Add(polygon[0]);
                    kept.Add(polygon[c - 1]);
                    kept.Add(polygon[c]);
                }
            }
            return kept.ToArray();
        }

        /// <summary>Any vertex attribute or blend shape, with the new vertices' values after it. Empty stays empty.</summary>
        public T[] Extend<T>(T[] values, Func<T, T, float, T> lerp)
        {
            var at = values.Length;
            if (at == 0) return values;
            Array.Resize(ref values, at + edges.Count);
            foreach (var (a, b, t) in edges) values[at++] = lerp(values[a], values[b], t);
            return values;
        }

        /// <summary>The influences between two vertices: the strongest of both, strongest first, and as many as each has.</summary>
        public static (int joint, float weight)[] Skin((int joint, float weight)[] a, (int joint, float weight)[] b, float t)
        {
            var sums = new Dictionary<int, float>();
            foreach (var (joint, weight) in a) sums[joint] = sums.GetValueOrDefault(joint) + weight * (1 - t);
            foreach (var (joint, weight) in b) sums[joint] = sums.GetValueOrDefault(joint) + weight * t;
            var strongest = sums.OrderByDescending(sum => sum.Value).Take(a.Length).ToArray();
            var (total, mixed) = (Math.Max(strongest.Sum(sum => sum.Value), 1e-9f), new (int, float)[a.Length]);
            for (var c = 0; c < strongest.Length; c++) mixed[c] = (strongest[c].Key, strongest[c].Value / total);
            return mixed;
        }
    }
}
