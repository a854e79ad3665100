// Finding a package's points again in what an importer made of the model. SPDX-License-Identifier: MIT
using System;
using System.Collections.Generic;
using System.Linq;

namespace DigiFit
{
    /// <summary>The engine's axis c is the package's Axes[c] times Signs[c].</summary>
    sealed class Way
    {
        public int[] Axes, Signs;

        /// <summary>All 48, those of the expected handedness first: a body is its own mirror image.</summary>
        public static List<Way> All(bool mirrored) => (
            from order in new[] { "012", "021", "120", "102", "201", "210" }.Select((axes, swaps) => (axes, swaps))
            from bits in Enumerable.Range(0, 8)
            let signs = new[] { 1, 2, 4 }.Select(bit => (bits & bit) > 0 ? -1 : 1).ToArray()
            orderby signs[0] * signs[1] * signs[2] * (order.swaps % 2 > 0 ? -1 : 1) < 0 != mirrored
            select new Way { Axes = order.axes.Select(axis => axis - '0').ToArray(), Signs = signs }).ToList();
    }

    sealed class Match
    {
        const double Tolerance = 2e-4; // of a mesh's diagonal, which allows for 14-bit positions
        const int Cell = 8; // tolerances
        public ISurface Surface;
        public int[] Points; // the point that each vertex is
        public Way Way;
        public float Scale;

        /// <summary>What is left of a name after any importer: no case, spaces or ASCII punctuation.</summary>
        public static string NameKey(string name) =>
            string.Concat(name.Where(c => c > 127 || char.IsLetterOrDigit(c)).Select(c => c > 127 ? c : char.ToLowerInvariant(c)));

        /// <summary>One for each surface of a manifest's mesh, or null if no way fits.</summary>
        public static Match[] Find(ISurface[] surfaces, float[] position, Json mesh, IEnumerable<Way> ways)
        {
            float[] ownLow = mesh["low"].Floats, ownHigh = mesh["high"].Floats;
            float[] low = { float.MaxValue, float.MaxValue, float.MaxValue }, high = Array.ConvertAll(low, x => -x);
            foreach (var vertices in surfaces.Select(surface => surface.Positions))
                for (var i = 0; i < vertices.Length; i++)
                    (low[i % 3], high[i % 3]) = (Math.Min(low[i % 3], vertices[i]), Math.Max(high[i % 3], vertices[i]));
            static double Diagonal(float[] a, float[] b) => Math.Sqrt(a.Zip(b, (x, y) => Math.Pow(y - x, 2)).Sum());
            var scale = Diagonal(low, high) / Diagonal(ownLow, ownHigh);
            if (!(scale > 0 && scale < double.MaxValue)) return null;
            var find = PointFinder(position, mesh["first"].Int, mesh["count"].Int, Tolerance * Diagonal(ownLow, ownHigh));
            var place = new double[3];

            bool Fits(Match match)
            {
                var (vertices, axes, signs) = (match.Surface.Positions, match.Way.Axes, match.Way.Signs);
                for (var i = 0; i < match.Points.Length; i++)
                {
                    for (var c = 0; c < 3; c++)
                        place[axes[c]] = (vertices[3 * i + c] - (low[c] + high[c]) / 2.0) * signs[c] / scale + (ownLow[axes[c]] + ownHigh[axes[c]]) / 2.0;
                    if ((match.Points[i] = find(place)) < 0) return false;
                }
                return true;
            }
            var matches = Array.ConvertAll(surfaces, surface =>
                new Match { Surface = surface, Points = new int[surface.Positions.Length / 3], Scale = (float)scale });
            foreach (var way in ways)
            {
                foreach (var match in matches) match.Way = way;
                if (matches.All(Fits)) return matches;
            }
            return null;
        }

        /// <summary>A function from a place to the nearest of a mesh's points within tolerance, or -1.</summary>
        static Func<double[], int> PointFinder(float[] position, int first, int count, double tolerance)
        {
            int CellOf(double x) => (int)Math.Floor(x / (Cell * tolerance));
            var (heads, next) = (new Dictionary<(int, int, int), int>(count), new int[count]);
            for (var i = first + count - 1; i >= first; i--)
            {
                var cell = (CellOf(position[3 * i]), CellOf(position[3 * i + 1]), CellOf(position[3 * i + 2]));
                next[i - first] = heads.GetValueOrDefault(cell, -1);
                heads[cell] = i;
            }
            return p =>
            {
                var (best, least) = (-1, tolerance * tolerance);
                for (var x = CellOf(p[0] - tolerance); x <= CellOf(p[0] + tolerance); x++)
                for (var y = CellOf(p[1] - tolerance); y <= CellOf(p[1] + tolerance); y++)
                for (var z = CellOf(p[2] - tolerance); z <= CellOf(p[2] + tolerance); z++)
                for (var i = heads.GetValueOrDefault((x, y, z), -1); i >= 0; i = next[i - first])
                {
                    double a = position[3 * i] - p[0], b = position[3 * i + 1] - p[1], c = position[3 * i + 2] - p[2];
                    if (a * a + b * b + c * c < least) (best, least) = (i, a * a + b * b + c * c);
                }
                return best;
            };
        }

        float[] Add(float[] moves, float[] to)
        {
            for (var i = 0; i < Points.Length; i++)
                for (var c = 0; c < 3; c++) to[3 * i + c] += moves[3 * Points[i] + Way.Axes[c]] * Way.Signs[c] * Scale;
            return to;
        }

        /// <summary>A sharing surface's mesh, or else what reshapes a surface. Ask for its value on the main thread.</summary>
        public Lazy<object> Prepare(Fitted fitted)
        {
            var (positions, clip) = (Add(fitted.Offsets, (float[])Surface.Positions.Clone()), Array.ConvertAll(Points, point => fitted.Clip[point]));
            var morphs = fitted.Morphs.ToDictionary(morph => morph.Key, morph => Add(morph.Value, new float[3 * Points.Length]));
            if (Surface is ISharingSurface sharing) return new Lazy<object>(sharing.Prepare(positions, clip, morphs));
            return new Lazy<object>(() => new Action<ISurface>(surface => surface.Reshape(positions, clip, morphs)));
        }
    }
}
