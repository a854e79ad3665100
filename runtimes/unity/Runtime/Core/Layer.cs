// What the fit reads and gives. SPDX-License-Identifier: MIT
using System;
using System.Collections.Generic;
using System.Numerics;
using System.Runtime.InteropServices;

namespace DigiFit
{
    public enum Role { Body, Garment, Hair }

    [Serializable]
    public struct Settings
    {
        public bool Classic, Shrink, Clip;
        /// <summary>Metres.</summary>
        public float Gap, Margin;
    }

    /// <summary>Three planes of bytes, each bottom row first.</summary>
    public sealed class Map
    {
        public readonly int Width, Height;
        readonly byte[] bytes;

        public Map(int width, int height, byte[] bytes) => (Width, Height, this.bytes) = (width, height, bytes);

        /// <summary>Bilinear and clamped, at one of a layer's points.</summary>
        public (float r, float g, float b) Sample(float[] uv, int point)
        {
            var x = Math.Clamp(uv[2 * point] * Width - 0.5f, 0, Width - 1);
            var y = Math.Clamp(uv[2 * point + 1] * Height - 0.5f, 0, Height - 1);
            float s = x - (int)x, t = y - (int)y;
            int first = (int)y * Width + (int)x, right = s > 0 ? 1 : 0, up = t > 0 ? Width : 0;
            float Plane(int at)
            {
                var lower = bytes[at] + (bytes[at + right] - bytes[at]) * s;
                var upper = bytes[at + up] + (bytes[at + up + right] - bytes[at + up]) * s;
                return (lower + (upper - lower) * t) / 255;
            }
            return (Plane(first), Plane(first + Width * Height), Plane(first + 2 * Width * Height));
        }

        /// <summary>The raw data of a linear RGB24 texture, for DigiFit.hlsl.</summary>
        public byte[] ToRgb()
        {
            var rgb = new byte[3 * Width * Height];
            for (var i = 0; i < rgb.Length; i++) rgb[i] = bytes[i % 3 * Width * Height + i / 3];
            return rgb;
        }
    }

    /// <summary>The body or a garment. Its points are its vertices, then its probes.</summary>
    public sealed class Layer
    {
        public Role Role;
        public bool Rigid;
        public float Gap, Firmness;
        public Map Mask, NormalMap, Drape;
        public float[] Uv, Height, Beneath, Frames, Weights, Keep, Hide, Outside, Rises;
        /// <summary>For hair: each vertex's move for a metre down, and where it stops; then the same for up.</summary>
        public float[] Slides;
        public string[] RisingKeys;
        public Vector3[] Rest, Way, Retreat;
        public int[] Twin, Web, Triangles, Corners;

        public void SetColumns(IReadOnlyDictionary<string, float[]> columns)
        {
            int[] Numbers(string name) => Array.ConvertAll(columns[name], value => (int)value);
            Vector3[] Vectors(string name) => MemoryMarshal.Cast<float, Vector3>(columns[name].AsSpan()).ToArray();
            (Uv, Height, Frames, Weights) = (columns["uv"], columns["height"], columns["frames"], columns["weights"]);
            (Beneath, Keep, Hide, Outside) = (columns["beneath"], columns["keep"], columns["hide"], columns["outside"]);
            Rises = columns.GetValueOrDefault("rises");
            (Rest, Way, Retreat) = (Vectors("position"), Vectors("way"), Vectors("retreat"));
            (Twin, Web, Triangles, Corners) = (Numbers("twin"), Numbers("web"), Numbers("triangles"), Numbers("corners"));
        }
    }

    public sealed class Fitted
    {
        /// <summary>Per vertex: x, y and z in metres, and a value that is positive where it is hidden.</summary>
        public readonly float[] Offsets, Clip;
        /// <summary>Offsets to add to the blend shapes of these names.</summary>
        public readonly Dictionary<string, float[]> Morphs = new Dictionary<string, float[]>();

        public Fitted(int count) => (Offsets, Clip) = (new float[3 * count], new float[count]);

        internal Fitted Copy()
        {
            var copy = new Fitted(Clip.Length);
            Offsets.CopyTo(copy.Offsets, 0);
            Clip.CopyTo(copy.Clip, 0);
            foreach (var (name, moves) in Morphs) copy.Morphs[name] = moves;
            return copy;
        }
    }
}
