// Short rays against a mesh. SPDX-License-Identifier: MIT
using System;
using System.Collections.Generic;
using System.Linq;
using System.Numerics;

namespace DigiFit
{
    /// <summary>Triangles in a uniform grid.</summary>
    sealed class Faces
    {
        const float SmallestCell = 0.025f, MostCells = 64; // metres, and along one axis
        readonly Vector3[] corners;
        readonly (Vector3 low, Vector3 high)[] boxes;
        readonly Vector3 start;
        readonly float cell;
        readonly int wide, tall, deep;
        readonly int[] heads; // for each cell, its last link, from 1
        readonly List<(int face, int next)> links = new List<(int, int)> { default };

        /// <param name="corners">Three for each triangle.</param>
        public Faces(Vector3[] corners)
        {
            (this.corners, start) = (corners, corners.Aggregate(Vector3.Min));
            var size = corners.Aggregate(Vector3.Max) - start;
            cell = Math.Max(SmallestCell, Math.Max(size.X, Math.Max(size.Y, size.Z)) / MostCells);
            (wide, tall, deep) = ((int)(size.X / cell) + 1, (int)(size.Y / cell) + 1, (int)(size.Z / cell) + 1);
            (heads, boxes) = (new int[wide * tall * deep], new (Vector3, Vector3)[corners.Length / 3]);
            for (var face = 0; face < boxes.Length; face++)
            {
                var (a, b, c) = (corners[3 * face], corners[3 * face + 1], corners[3 * face + 2]);
                boxes[face] = (Vector3.Min(a, Vector3.Min(b, c)), Vector3.Max(a, Vector3.Max(b, c)));
                var (from, to) = (CellOf(boxes[face].low), CellOf(boxes[face].high));
                for (var x = from.x; x <= to.x; x++) for (var y = from.y; y <= to.y; y++) for (var z = from.z; z <= to.z; z++)
                {
                    links.Add((face, heads[(x * tall + y) * deep + z]));
                    heads[(x * tall + y) * deep + z] = links.Count - 1;
                }
            }
        }

        (int x, int y, int z) CellOf(Vector3 place)
        {
            var at = (place - start) / cell;
            return (Math.Clamp((int)at.X, 0, wide - 1), Math.Clamp((int)at.Y, 0, tall - 1), Math.Clamp((int)at.Z, 0, deep - 1));
        }

        /// <summary>How many times way it is from origin to the first triangle, from either side; limit if that is less.</summary>
        public float FirstHit(Vector3 origin, Vector3 way, float limit)
        {
            Vector3 low = Vector3.Min(origin, origin + way * limit), high = Vector3.Max(origin, origin + way * limit);
            var (from, to) = (CellOf(low), CellOf(high));
            for (var x = from.x; x <= to.x; x++) for (var y = from.y; y <= to.y; y++) for (var z = from.z; z <= to.z; z++)
            {
                for (var link = heads[(x * tall + y) * deep + z]; link > 0; link = links[link].next)
                {
                    var face = links[link].face;
                    var (least, most) = boxes[face];
                    if (least.Y > high.Y || most.Y < low.Y || least.X > high.X || most.X < low.X || least.Z > high.Z || most.Z < low.Z) continue;
                    Vector3 a = corners[3 * face], ab = corners[3 * face + 1] - a, ac = corners[3 * face + 2] - a;
                    Vector3 h = Vector3.Cross(way, ac), q = Vector3.Cross(origin - a, ab);
                    var scale = 1 / Vector3.Dot(ab, h);
                    float u = Vector3.Dot(origin - a, h) * scale, v = Vector3.Dot(way, q) * scale, along = Vector3.Dot(ac, q) * scale;
                    if (u >= 0 && v >= 0 && u + v <= 1 && along >= 0 && along < limit) limit = along;
                }
            }
            return limit;
        }
    }
}
