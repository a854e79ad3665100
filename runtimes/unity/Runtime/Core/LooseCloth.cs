// Moves a loose garment's helper bones out of capsules on the limbs. SPDX-License-Identifier: MIT
// It must give what engine/capsules.py gives.
using System;
using System.Collections.Generic;
using System.Linq;
using System.Numerics;

namespace DigiFit
{
    /// <summary>Everything is in metres, along the first helper's axes at rest.</summary>
    public sealed class LooseCloth
    {
        const float Clearance = 0.018f, Drape = 0.08f, Slide = 0.5f, MostShift = 0.1f, HoldFade = 0.2f;

        sealed class Limb
        {
            public int Bone;
            public Vector3 RestStart, RestEnd, Start, End;
            public float Radius, Taper;
        }

        sealed class Helper
        {
            public Vector3 Point, Way;
            public (int bone, float weight)[] Weights;
            public (Limb limb, float allowed)[] Near;
            public float Free;
        }

        readonly Limb[] limbs;
        readonly Helper[] helpers;

        /// <summary>The bones whose moves Solve needs. Those of the capsules come first.</summary>
        public readonly List<string> Bones = new List<string>();
        public readonly string[] Helpers;
        /// <summary>The distances from the first helper to each capsule's bone, added up.</summary>
        public readonly float Span;
        public int Capsules => limbs.Length;

        /// <summary>Of the garment at this place among the worn ones' entries, innermost first.</summary>
        public LooseCloth(IReadOnlyList<Json> worn, int place, bool mirrored)
        {
            var described = worn[place]["helpers"];
            Vector3 Vector(Json values, int first = 0) =>
                new Vector3(values.Floats[first] * (mirrored ? -1 : 1), values.Floats[first + 1], values.Floats[first + 2]);
            static IEnumerable<float[]> Covers(IEnumerable<Json> entries, string bone) =>
                entries.Where(entry => !entry["limbs"].IsNull && !entry["limbs"][bone].IsNull).Select(entry => entry["limbs"][bone].Floats);

            Span = described["span"].Float;
            limbs = described["capsules"].Items.Select(capsule => new Limb
            {
                Bone = Number(capsule["bone"].Text), RestStart = Vector(capsule["ends"]), RestEnd = Vector(capsule["ends"], 3),
                Start = Vector(capsule["ends"]), End = Vector(capsule["ends"], 3), Taper = capsule["radii"].Floats[1] - capsule["radii"].Floats[0],
                Radius = capsule["radii"].Floats[0] + Clearance + Covers(worn.Take(place), capsule["bone"].Text).Select(cover => cover[0]).Append(0).Max(),
            }).ToArray();
            var holding = worn.Skip(place + 1).Where(entry => entry["helpers"].IsNull).ToArray();
            Helpers = described["bones"].Items.Select(one => one["name"].Text).ToArray();
            helpers = described["bones"].Items.Select(one =>
            {
                var (point, way, along) = (Vector(one["point"]), Vector(one["way"]), one["along"].Float);
                var past = Covers(holding, Bones[one["on"].Int]).Select(cover => Math.Max(along - cover[2], cover[1] - along)).Append(1).Min();
                return new Helper
                {
                    Point = point, Way = way, Free = Math.Clamp(past / HoldFade + 0.5f, 0, 1),
                    Weights = one["weights"].Members.Select(weight => (Number(weight.Key), weight.Float)).ToArray(),
                    Near = one["near"].Ints.Select(limb => (limbs[limb], Math.Max(Lift(limbs[limb], point, way, out _), 0))).ToArray(),
                };
            }).ToArray();
        }

        int Number(string bone)
        {
            if (!Bones.Contains(bone)) Bones.Add(bone);
            return Bones.IndexOf(bone);
        }

        /// <summary>From how each of Bones has moved since rest, fills in each helper's shift.</summary>
        public void Solve(Matrix4x4[] moves, Vector3[] shifts)
        {
            foreach (var limb in limbs)
                (limb.Start, limb.End) = (Vector3.Transform(limb.RestStart, moves[limb.Bone]), Vector3.Transform(limb.RestEnd, moves[limb.Bone]));
            for (var i = 0; i < helpers.Length; i++)
            {
                var (helper, point, way, lift) = (helpers[i], Vector3.Zero, Vector3.Zero, 0f);
                foreach (var (bone, weight) in helper.Weights)
                {
                    point += weight * Vector3.Transform(helper.Point, moves[bone]);
                    way += weight * Vector3.TransformNormal(helper.Way, moves[bone]);
                }
                way /= Math.Max(way.Length(), 1e-9f);
                var ways = Vector3.Zero;
                foreach (var (limb, allowed) in helper.Near)
                {
                    var own = Math.Max(Lift(limb, point, Vector3.Normalize(way + Vector3.TransformNormal(helper.Way, moves[limb.Bone])), out var aside) - allowed, 0);
                    (lift, ways) = (Math.Max(lift, own), ways + own * aside);
                }
                shifts[i] = ways * (Math.Min(lift, MostShift) * helper.Free / Math.Max(ways.Length(), 1e-9f));
            }
        }

        // Cloth falls away from each point of the axis in a parabola.
        static float Lift(Limb limb, Vector3 point, Vector3 way, out Vector3 aside)
        {
            var (start, axis) = (limb.Start - point, limb.End - limb.Start);
            var rise = Vector3.Dot(axis, way);
            var slope = Drape * (rise + limb.Taper) - Vector3.Dot(start, axis) + Vector3.Dot(start, way) * rise;
            var along = Math.Clamp(slope / (axis.LengthSquared() - rise * rise + 1e-6f), 0, 1);
            var top = start + along * axis;
            var height = Vector3.Dot(top, way);
            aside = way + (way * height - top) * (Slide / Drape);
            return height + limb.Radius + along * limb.Taper - (top.LengthSquared() - height * height) / (2 * Drape);
        }
    }
}
