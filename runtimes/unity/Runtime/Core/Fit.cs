// The fit: arrays in, arrays out. SPDX-License-Identifier: MIT
using System;
using System.Collections.Generic;
using System.Linq;
using System.Numerics;
using static System.Math;

namespace DigiFit
{
    public sealed class Fit
    {
        const float Unclipped = -1;
        const float HairRoom = 0.5f; // the share of its headroom that hair may rise by: rising also slides it under the hat
        readonly (float low, float high) clipRange, ceilingRange, topRange, baseRange, hemRange, looseRange, retreatRange, surfaceReach;
        readonly float gapFade, deepFade, keptExcess, skinSink, hairClearance, paintReach, classicDepth, classicThreshold;
        readonly float tear, still, inSight, nearHem, rayStart, diveSlope, diveReach, diveRoom;
        readonly float mostLift, liftRamp, liftOpening, keptRelief;

        /// <param name="k">The manifest's constants.</param>
        public Fit(Json k)
        {
            (float, float) Range(string name) => (k[name].Floats[0], k[name].Floats[1]);
            (clipRange, ceilingRange) = (Range("clipRange"), Range("ceilingRange"));
            (gapFade, deepFade, keptExcess) = (k["gapFade"].Float, k["deepFade"].Float, k["keptExcess"].Float);
            (skinSink, hairClearance) = (k["skinSink"].Float, k["hairClearance"].Float);
            (paintReach, classicDepth, classicThreshold) = (k["paintReach"].Float, k["classicDepth"].Float, k["classicThreshold"].Float);
            (topRange, baseRange, hemRange) = (Range("topRange"), Range("baseRange"), Range("hemRange"));
            (looseRange, retreatRange, surfaceReach) = (Range("looseRange"), Range("retreatRange"), Range("surfaceReach"));
            (mostLift, tear, still) = (k["mostLift"].Float, k["tear"].Float, k["still"].Float);
            (inSight, nearHem, rayStart) = (k["inSight"].Float, k["nearHem"].Float, k["rayStart"].Float);
            (diveSlope, diveReach, diveRoom) = (k["diveSlope"].Float, k["diveReach"].Float, k["diveRoom"].Float);
            (liftRamp, liftOpening, keptRelief) = (k["liftRamp"].Float, k["liftOpening"].Float, k["keptRelief"].Float);
        }

        static float Decode(float x, (float low, float high) range) => range.low + x * (range.high - range.low);
        static Layer[] Over(IEnumerable<Layer> layers, int place) => layers.Skip(place + 1).Where(layer => layer.Mask != null).ToArray();

        /// <param name="layers">The body, then what it wears, innermost first. The outermost is fitted first.</param>
        public Fitted[] Solve(Layer[] layers, Settings settings)
        {
            var (results, moved) = (new Fitted[layers.Length], new List<Faces>());
            for (var place = layers.Length - 1; place >= 0; place--)
            {
                var (layer, over) = (layers[place], Over(layers, place));
                var result = results[place] = new Fitted(layer.Twin.Length);
                var found = settings.Classic ? null : Demands(layers, place, settings.Gap);
                if (settings.Classic) Classic(layer, over, result);
                else Adaptive(layer, found, settings, result, moved);
                bool moves = settings.Shrink && !layer.Rigid, clips = settings.Clip && over.Length > 0;
                for (var i = 0; i < result.Clip.Length; i++)
                {
                    for (var c = 0; c < 3; c++) result.Offsets[3 * i + c] *= moves ? 1 - layer.Keep[i] : 0;
                    float hidden = result.Clip[i] + layer.Hide[i] * (paintReach - result.Clip[i]), whole = Max(layer.Keep[i], layer.Outside[i]);
                    result.Clip[i] = clips ? hidden * (1 - whole) - whole * paintReach : Unclipped;
                }
                if (moves && found != null && layer.Rises != null) PressKeys(layer, found, result);
            }
            return results;
        }

        void Classic(Layer layer, Layer[] over, Fitted result)
        {
            for (var i = 0; i < result.Clip.Length; i++)
            {
                var coverage = 0f;
                foreach (var garment in over)
                {
                    var m = garment.Mask.Sample(layer.Uv, i).r;
                    if (m == 0) continue;
                    var (x, y, z) = garment.NormalMap.Sample(layer.Uv, i);
                    for (int c = 0, at = 9 * i; c < 3; c++, at++)
                    {
                        var along = (2 * x - 1) * layer.Frames[at] + (2 * y - 1) * layer.Frames[at + 3] + (2 * z - 1) * layer.Frames[at + 6];
                        result.Offsets[3 * i + c] -= along * m * classicDepth * (1 - layer.Outside[i]);
                    }
                    coverage = Max(coverage, m);
                }
                result.Clip[i] = coverage - classicThreshold;
            }
        }

        /// <summary>From each point's move, each vertex's: what a probe lacks once its corners have moved goes to them.</summary>
        static float[] WithProbes(Layer layer, float[] wanted)
        {
            var (count, corners, weights) = (layer.Twin.Length, layer.Corners, layer.Weights);
            var extra = new float[count];
            for (var at = 0; at < corners.Length; at += 3)
            {
                float lack = wanted[count + at / 3], squares = 0;
                for (var c = at; c < at + 3; c++)
                {
                    lack -= weights[c] * wanted[corners[c]];
                    squares += weights[c] * weights[c];
                }
                if (lack <= 0 || squares == 0) continue;
                for (var c = at; c < at + 3; c++) extra[corners[c]] = Max(extra[corners[c]], lack * weights[c] / squares);
            }
            var moves = new float[count];
            for (var i = 0; i < count; i++) moves[i] = wanted[layer.Twin[i]] + extra[layer.Twin[i]];
            return moves;
        }

        static float Ramp(float x, (float low, float high) range) => Clamp((x - range.low) / (range.high - range.low), 0, 1);
        /// <summary>How far cloth rises to clear a floor.</summary>
        float LiftOver(float floor, float height) => Clamp(Min(floor - height, liftRamp * floor), 0, mostLift);
        /// <summary>The same for hair and outside parts, which keep some of their relief.</summary>
        float LaidOver(float surface, float height) => LiftOver(surface, height - keptRelief * Max(height, 0));

        /// <summary>What the other layers' maps say at one point of a layer.</summary>
        struct Demand { public float Floor, Surface, Lift, Room, Hidden, Hem; }

        Demand[] Demands(Layer[] layers, int place, float gap)
        {
            var (layer, found) = (layers[place], new Demand[layers[place].Height.Length]);
            Array.Fill(found, new Demand { Room = ceilingRange.high, Hidden = clipRange.low, Hem = clipRange.low });
            var looksUnder = layer.Role == Role.Hair || Array.Exists(layer.Outside, weight => weight > 0);
            for (var number = 0; number < layers.Length; number++)
            {
                var garment = layers[number];
                if (number == place && layer.Role == Role.Hair) // it lies over all that is under it, firm or not
                    for (var i = 0; i < found.Length; i++) (found[i].Lift, found[i].Surface) = (LaidOver(found[i].Surface, layer.Height[i]), 0);
                float firmness = garment.Rigid ? 1 : garment.Firmness, own = gap + garment.Gap;
                if (garment.Mask == null || !((looksUnder |= firmness > 0) || number > place)) continue;
                for (var i = 0; i < found.Length; i++)
                {
                    ref var d = ref found[i];
                    var (mask, drape) = (garment.Mask.Sample(layer.Uv, i), garment.Drape?.Sample(layer.Uv, i) ?? default);
                    if (number != place && mask == (0, 0, 1) && drape == (0, 0, 0)) continue;
                    float ceiling = Decode(mask.b, ceilingRange), present = Min(2 * mask.r, 1), hem = Decode(drape.b, hemRange);
                    float top = Decode(drape.r, topRange), under = Min(Decode(drape.g, baseRange), ceiling);
                    float lift = garment.Rigid ? 0 : LiftOver(d.Floor, under - own), sight = Decode(mask.g, clipRange);
                    d.Floor = Max(d.Floor + present * Min(d.Floor, own), firmness * (top + lift));
                    d.Surface = Max(d.Surface, (top + lift + hairClearance) * Ramp(hem, surfaceReach));
                    if (number == place) (d.Lift, d.Surface) = (lift, 0);
                    if (number <= place) continue;
                    ceiling += Max(layer.Role == Role.Garment ? Ramp(layer.Height[i], looseRange) : 0, 1 - mask.b * deepFade) * (under - ceiling);
                    // Past the hem, cloth gets its own height back.
                    var beyond = layer.Role == Role.Garment ? Max(Min(Max(hem, sight) / hemRange.low, 1 - present), 0) : 0;
                    ceiling += beyond * beyond * Max(layer.Height[i] + d.Lift, 0);
                    d.Room = Min(d.Room, ceiling + lift - own * Min((1 - mask.b) * gapFade, 1));
                    (d.Hidden, d.Hem) = (Max(d.Hidden, sight - liftOpening * lift), Max(d.Hem, hem));
                }
            }
            return found;
        }

        /// <summary>How deep each point must go to lie under the moved faces too.</summary>
        float[] UnderMoved(Layer layer, Demand[] found, float[] wanted, List<Faces> moved, float gap)
        {
            var (count, deeper) = (layer.Twin.Length, (float[])wanted.Clone());
            for (var i = 0; i < wanted.Length; i++)
            {
                if (found[i].Hidden >= inSight || found[i].Hem <= nearHem) continue;
                var (depth, at, way) = (0f, Vector3.Zero, Vector3.Zero);
                for (var c = 0; c < (i < count ? 1 : 3); c++)
                {
                    var (vertex, weight) = i < count ? (i, 1) : (layer.Corners[3 * (i - count) + c], layer.Weights[3 * (i - count) + c]);
                    depth += weight * wanted[vertex];
                    at += weight * (layer.Rest[vertex] + layer.Way[vertex] * (found[vertex].Lift - wanted[vertex]));
                    way += weight * layer.Way[vertex];
                }
                if (way.Length() <= 0.01f) continue;
                float below = Max(layer.Height[i] + found[i].Lift - depth + Min(layer.Beneath[i], rayStart), 0), reach = below + gap, hit = reach;
                foreach (var faces in moved) hit = faces.FirstHit(at - way * below, way, hit);
                if (hit < reach) deeper[i] = Max(wanted[i], depth + reach - hit);
            }
            return deeper;
        }

        /// <param name="moved">The faces over this layer that are not where their maps say. This layer's are added.</param>
        void Adaptive(Layer layer, Demand[] found, Settings settings, Fitted result, List<Faces> moved)
        {
            var wanted = new float[found.Length];
            for (var i = 0; i < found.Length; i++)
                wanted[i] = Max(Min(layer.Height[i] + found[i].Lift, ceilingRange.high) - found[i].Room, 0) * (1 - keptExcess);
            var rises = WithProbes(layer, moved.Count > 0 ? UnderMoved(layer, found, wanted, moved, settings.Gap) : wanted);
            for (var i = 0; i < rises.Length; i++)
            {
                var (d, web, depth, height) = (found[i], layer.Web[i], rises[i], layer.Height[i] + found[i].Lift);
                // An edge from one limb to another cannot be pressed under a trouser leg, so it is cut at the hem.
                result.Clip[i] = Max(d.Hidden - settings.Margin, web > 0 && wanted[web] > tear ? (d.Hem + found[web].Hem) / 2 : Unclipped);
                if (layer.Role == Role.Body) depth += Min(depth, skinSink);
                if (layer.Role == Role.Hair) depth = Min(depth, Max(d.Hidden, 0) + Max(height - hairClearance, 0));
                if (layer.Role == Role.Garment && d.Hem > nearHem)
                    depth = Min(depth, Max(height + diveSlope * Max(Max(Max(d.Hem, d.Hidden), -d.Room - diveRoom) + diveReach, 0), 0));
                var unmet = Max(depth - Max(height + layer.Beneath[i], 0), 0);
                rises[i] = d.Lift - depth + unmet;
                var offset = layer.Way[i] * rises[i] + layer.Retreat[i] * Ramp(unmet, retreatRange);
                if (layer.Outside[i] > 0) offset = Vector3.Lerp(offset, layer.Way[i] * Max(LaidOver(d.Surface, layer.Height[i]), d.Lift), layer.Outside[i]);
                offset.CopyTo(result.Offsets, 3 * i);
            }
            if (layer.Role != Role.Garment || layer.Rigid) return;
            var corners = new List<Vector3>();
            for (var at = 0; at < layer.Triangles.Length; at += 3)
            {
                bool stirs = false, shows = false;
                var triangle = layer.Triangles.AsSpan(at, 3);
                foreach (var vertex in triangle) (stirs, shows) = (stirs || Abs(rises[vertex]) > still, shows || found[vertex].Hidden < inSight);
                if (stirs && shows) foreach (var vertex in triangle) corners.Add(layer.Rest[vertex] + layer.Way[vertex] * rises[vertex]);
            }
            if (corners.Count > 0) moved.Add(new Faces(corners.ToArray()));
        }

        /// <summary>Add a hair offset to a layer's result. Under a hat, hair rises only as far as it has room.</summary>
        public void Raise(Layer layer, IEnumerable<Layer> above, Settings settings, float offset, Fitted result)
        {
            var over = Over(above, -1);
            for (var i = 0; i < result.Clip.Length; i++)
            {
                var rise = offset;
                foreach (var garment in over)
                {
                    var ceiling = garment.Mask.Sample(layer.Uv, i).b;
                    var room = Decode(ceiling, ceilingRange) - settings.Gap - garment.Gap - Min(layer.Height[i], ceilingRange.high);
                    var open = 1 - Min((1 - ceiling) * gapFade, 1);
                    rise = Min(rise, Max(room, 0) * HairRoom + open * Abs(offset));
                }
                var at = 8 * i + (offset < 0 ? 0 : 4);
                var slide = layer.Slides?.AsSpan(at, 4).ToArray() ?? new[] { 0, Sign(offset), 0, float.PositiveInfinity };
                for (var c = 0; c < 3; c++) result.Offsets[3 * i + c] += slide[c] * Min(Abs(rise), slide[3]);
            }
        }

        /// <summary>What a shape key lifts through the garments above is pressed back.</summary>
        void PressKeys(Layer layer, Demand[] found, Fitted result)
        {
            var width = layer.RisingKeys.Length + 1;
            for (var key = 0; key < width; key++)
            {
                var moves = key > 0 ? result.Morphs[layer.RisingKeys[key - 1]] = new float[result.Offsets.Length] : result.Offsets;
                for (var i = 0; i < result.Clip.Length; i++)
                {
                    var start = layer.Rises[width * i] - Max(found[i].Room - Min(layer.Height[i] + found[i].Lift, ceilingRange.high), 0);
                    var excess = key > 0 ? Max(start + layer.Rises[width * i + key], 0) - Max(start, 0) : Max(start, 0);
                    var move = layer.Way[i] * (excess * (1 - layer.Keep[i]) * (1 - layer.Outside[i]));
                    (new Vector3(moves[3 * i], moves[3 * i + 1], moves[3 * i + 2]) - move).CopyTo(moves, 3 * i);
                }
            }
        }
    }
}
