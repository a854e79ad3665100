// Levels of detail: fewer triangles on the same vertices. levels.js does the same. SPDX-License-Identifier: MIT
using System;
using System.Collections.Generic;
using System.Linq;
using System.Numerics;

namespace DigiFit
{
    public static class Levels
    {
        /// <summary>For each coarser level: how far a vertex may slide, as a share of the mesh's diagonal.</summary>
        public static readonly IReadOnlyList<float> Reaches = new[] { 1 / 96f, 1 / 32f };
        /// <summary>A level is drawn once its reach looks smaller than this share of the screen's height.</summary>
        public const float Unseen = 1 / 540f;
        const float OffSurface = 1 / 12f; // of the reach: how far one slide may leave the surface
        const int Passes = 2;

        /// <summary>For each coarser level, the triangles of each material.</summary>
        public static int[][][] Of(int[][] parts, Vector3[] positions, float[] clip)
        {
            var (pins, normals, slid) = (Pinned(parts, clip), new Vector3[clip.Length], new float[clip.Length]);
            foreach (var indices in parts)
            {
                for (var at = 0; at < indices.Length; at += 3)
                {
                    var area = Vector3.Cross(positions[indices[at + 1]] - positions[indices[at]], positions[indices[at + 2]] - positions[indices[at]]);
                    for (var k = 0; k < 3; k++) normals[indices[at + k]] += area;
                }
            }
            var (diagonal, levels) = (Vector3.Distance(positions.Aggregate(Vector3.Min), positions.Aggregate(Vector3.Max)), new List<int[][]>());
            foreach (var share in Reaches)
            {
                for (var pass = 0; pass < Passes; pass++)
                    parts = Array.ConvertAll(parts, indices => Collapsed(indices, positions, normals, pins, slid, share * diagonal));
                levels.Add(parts);
            }
            return levels.ToArray();
        }

        /// <summary>True for each vertex on a hem, a cut, a seam or the edge of the clip. Those stay, so no hole opens.</summary>
        static bool[] Pinned(int[][] parts, float[] clip)
        {
            static long Hash(long vertex) => vertex * (vertex + 0x3c6ef35f);
            var pins = new bool[clip.Length];
            foreach (var indices in parts)
            {
                var open = new long[clip.Length]; // round a closed fan, each neighbour comes once before and once after
                for (var at = 0; at < indices.Length; at += 3)
                {
                    for (var k = 0; k < 3; k++)
                    {
                        int a = indices[at + k], b = indices[at + (k + 1) % 3], c = indices[at + (k + 2) % 3];
                        open[a] += Hash(b) - Hash(c);
                        if (clip[b] > 0 != clip[c] > 0) pins[a] = pins[b] = pins[c] = true;
                    }
                }
                for (var i = 0; i < pins.Length; i++) pins[i] |= open[i] != 0;
            }
            return pins;
        }

        /// <summary>Slides vertices onto their neighbours. slid holds the furthest that any vertex has come to each.</summary>
        static int[] Collapsed(int[] indices, Vector3[] positions, Vector3[] normals, bool[] pins, float[] slid, float reach)
        {
            var (to, kept) = (new int?[pins.Length], new List<int>(indices.Length));
            for (var at = 0; at < indices.Length; at++)
            {
                int a = indices[at], b = indices[at % 3 == 2 ? at - 2 : at + 1];
                if (pins[a] || to[a] != null || (to[b] ?? b) != b) continue;
                var way = positions[b] - positions[a];
                var far = slid[a] + way.Length();
                if (far > reach || Math.Abs(Vector3.Dot(way, normals[a])) > OffSurface * reach * normals[a].Length()) continue;
                to[a] = to[b] = b;
                slid[b] = Math.Max(slid[b], far);
            }
            int Moved(int at) => to[indices[at]] ?? indices[at];
            for (var at = 0; at < indices.Length; at += 3)
            {
                int a = Moved(at), b = Moved(at + 1), c = Moved(at + 2);
                if (a == b || b == c || c == a) continue;
                kept.Add(a);
                kept.Add(b);
                kept.Add(c);
            }
            return kept.ToArray();
        }
    }
}
