// SPDX-License-Identifier: MIT
using System;
using System.Collections.Generic;
using System.Linq;
using System.Numerics;

namespace DigiFit
{
    /// <summary>What a heeled shoe does to a skeleton.</summary>
    public sealed class Heel
    {
        /// <summary>Each is to follow its bone's own rotation.</summary>
        public readonly (string Bone, Quaternion Turn)[] Feet;
        /// <summary>The bones that rise, and by how much in the model's space.</summary>
        public readonly string[] Roots;
        public readonly Vector3 Rise;

        Heel(Json heel, bool mirrored)
        {
            var (sign, angle) = (mirrored ? -1 : 1, heel["angle"].Float * MathF.PI / 180);
            Vector3 Vector(Json values) => new Vector3(sign * values.Floats[0], values.Floats[1], values.Floats[2]);
            Feet = heel["feet"].Items.Select(foot => (foot["bone"].Text, Quaternion.CreateFromAxisAngle(Vector(foot["axis"]), sign * angle))).ToArray();
            (Roots, Rise) = (heel["roots"].Items.Select(root => root.Text).ToArray(), Vector(heel["rise"]));
        }

        /// <summary>The highest among these entries of the manifest, or null.</summary>
        public static Heel Of(IEnumerable<Json> entries, bool mirrored) => entries.Select(entry => entry["heel"]).Where(heel => !heel.IsNull)
            .OrderByDescending(heel => heel["height"].Float).Select(heel => new Heel(heel, mirrored)).FirstOrDefault();
    }
}
