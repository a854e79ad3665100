// The fit: arrays in, arrays out. SPDX-License-Identifier: MIT
import { Faces } from "./faces.js";

export const UNCLIPPED = -1;
const HAIR_ROOM = 0.5; // the share of its headroom that hair may rise by: rising also slides it under the hat
const STRAIGHT = [0, -1, 0, Infinity, 0, 1, 0, Infinity]; // the slides of what has none
const saturate = (x) => Math.min(Math.max(x, 0), 1);
const decode = (x, range) => range[0] + x * (range[1] - range[0]);
const squaredLength = (v) => v[0] * v[0] + v[1] * v[1] + v[2] * v[2];

/** For each block of 16 by 16 texels and the next ones round it: their one colour, or -1. Most of a map is blank. */
function flatBlocks({ width, height, bytes }) {
  const blocks = new Int32Array(((width >> 4) + 1) * ((height >> 4) + 1)), plane = width * height;
  const colour = (at) => bytes[at] | (bytes[at + plane] << 8) | (bytes[at + 2 * plane] << 16);
  for (let block = 0; block < blocks.length; block++) {
    const left = 16 * (block % ((width >> 4) + 1)), bottom = 16 * Math.floor(block / ((width >> 4) + 1));
    let flat = colour(bottom * width + left);
    for (let y = bottom; flat >= 0 && y <= bottom + 16 && y < height; y++) {
      for (let x = left; x <= left + 16 && x < width; x++) if (colour(y * width + x) !== flat) flat = -1;
    }
    blocks[block] = flat;
  }
  return blocks;
}

/** Bilinear and clamped, into out. A map's bytes are three planes, each bottom row first. */
export function sample(map, uv, point, out) {
  const { width, height, bytes } = map;
  const x = Math.min(Math.max(uv[2 * point] * width - 0.5, 0), width - 1);
  const y = Math.min(Math.max(uv[2 * point + 1] * height - 0.5, 0), height - 1);
  const flat = (map.blocks ??= flatBlocks(map))[(y >> 4) * ((width >> 4) + 1) + (x >> 4)];
  if (flat >= 0) {
    for (let c = 0; c < 3; c++) out[c] = ((flat >> (8 * c)) & 255) / 255;
    return;
  }
  const s = x - (x | 0), t = y - (y | 0), right = s > 0 ? 1 : 0, up = t > 0 ? width : 0;
  for (let c = 0, at = (y | 0) * width + (x | 0); c < 3; c++, at += width * height) {
    const lower = bytes[at] + (bytes[at + right] - bytes[at]) * s;
    const upper = bytes[at + up] + (bytes[at + up + right] - bytes[at + up]) * s;
    out[c] = (lower + (upper - lower) * t) / 255;
  }
}

/** layers holds the body, then what it wears, innermost first. Gives each one's offsets, clip values and morphs. */
export function fit(layers, settings, k) {
  const results = [], moved = [];
  for (let place = layers.length - 1; place >= 0; place--) {
    const layer = layers[place], count = layer.twin.length;
    const offsets = new Float32Array(3 * count), clip = new Float32Array(count);
    const over = layers.slice(place + 1).filter((garment) => garment.mask);
    const found = settings.classic ? classicFit(layer, over, k, offsets, clip) : adaptiveFit(layers, place, settings, k, offsets, clip, moved);
    const moves = settings.shrink && !layer.rigid, clips = settings.clip && over.length > 0;
    for (let i = 0; i < count; i++) {
      for (let c = 0; c < 3; c++) offsets[3 * i + c] *= moves ? 1 - layer.keep[i] : 0;
      const hidden = clip[i] + layer.hide[i] * (k.paintReach - clip[i]), whole = Math.max(layer.keep[i], layer.outside[i]);
      clip[i] = clips ? hidden * (1 - whole) - whole * k.paintReach : UNCLIPPED;
    }
    results[place] = { offsets, clip, morphs: moves && found && layer.rises ? pressKeys(layer, found, k, offsets) : new Map() };
  }
  return results;
}

function classicFit({ uv, frames, outside }, over, k, offsets, clip) {
  const mask = new Float64Array(3), normal = new Float64Array(3);
  clip.fill(-k.classicThreshold);
  for (const garment of over) {
    for (let i = 0; i < clip.length; i++) {
      sample(garment.mask, uv, i, mask);
      if (mask[0] === 0) continue;
      sample(garment.normalMap, uv, i, normal);
      for (let axis = 0; axis < 3; axis++) {
        const along = (normal[axis] * 2 - 1) * mask[0] * k.classicDepth * (1 - outside[i]);
        for (let c = 0; c < 3; c++) offsets[3 * i + c] -= frames[9 * i + 3 * axis + c] * along;
      }
      clip[i] = Math.max(clip[i], mask[0] - k.classicThreshold);
    }
  }
}

/** From each point's move, each vertex's: what a probe lacks once its corners have moved goes to them. */
function withProbes({ twin, corners, weights }, wanted) {
  const count = twin.length, extra = new Float64Array(count);
  for (let at = 0; at < corners.length; at += 3) {
    let lack = wanted[count + at / 3], squares = 0;
    for (let c = at; c < at + 3; c++) {
      lack -= weights[c] * wanted[corners[c]];
      squares += weights[c] * weights[c];
    }
    if (lack <= 0 || squares === 0) continue;
    for (let c = at; c < at + 3; c++) extra[corners[c]] = Math.max(extra[corners[c]], (lack * weights[c]) / squares);
  }
  const moves = new Float64Array(count);
  for (let i = 0; i < count; i++) moves[i] = wanted[twin[i]] + extra[twin[i]];
  return moves;
}

const ramp = (x, range) => saturate((x - range[0]) / (range[1] - range[0]));
/** How far cloth rises to clear a floor. */
const liftOver = (floor, height, k) => Math.min(Math.max(Math.min(floor - height, k.liftRamp * floor), 0), k.mostLift);
/** The same for hair and outside parts, which keep some of their relief. */
const laidOver = (surface, height, k) => liftOver(surface, height - k.keptRelief * Math.max(height, 0), k);

/** What the other layers' maps say at each point of one layer. */
function demands(layers, place, gap, k) {
  const { role, uv, height, outside } = layers[place], mask = new Float64Array(3), drape = new Float64Array(3);
  const [floor, surface, lift, room, hidden, hem] =
    [0, 0, 0, k.ceilingRange[1], k.clipRange[0], k.clipRange[0]].map((start) => new Float64Array(height.length).fill(start));
  let looksUnder = role === "HAIR" || outside.some((weight) => weight > 0);
  layers.forEach((garment, number) => {
    if (number === place && role === "HAIR") { // it lies over all that is under it, firm or not
      for (let i = 0; i < height.length; i++) lift[i] = laidOver(surface[i], height[i], k);
      surface.fill(0);
    }
    const firmness = garment.rigid ? 1 : garment.firmness, own = gap + garment.gap;
    if (!garment.mask || !((looksUnder ||= firmness > 0) || number > place)) return;
    drape.fill(0);
    for (let i = 0; i < height.length; i++) {
      sample(garment.mask, uv, i, mask);
      if (garment.drape) sample(garment.drape, uv, i, drape);
      if (mask[2] === 1 && !(mask[0] || mask[1] || drape[0] || drape[1] || drape[2])) continue;
      const ceiling = decode(mask[2], k.ceilingRange), present = Math.min(2 * mask[0], 1), inside = decode(drape[2], k.hemRange);
      const top = decode(drape[0], k.topRange), base = Math.min(decode(drape[1], k.baseRange), ceiling);
      const rise = garment.rigid ? 0 : liftOver(floor[i], base - own, k), sight = decode(mask[1], k.clipRange);
      floor[i] = Math.max(floor[i] + present * Math.min(floor[i], own), firmness * (top + rise));
      surface[i] = Math.max(surface[i], (top + rise + k.hairClearance) * ramp(inside, k.surfaceReach));
      if (number === place) lift[i] = rise;
      if (number <= place) continue;
      const loose = role === "GARMENT" ? ramp(height[i], k.looseRange) : 0;
      // Past the hem, cloth gets its own height back.
      const beyond = role === "GARMENT" ? Math.max(Math.min(Math.max(inside, sight) / k.hemRange[0], 1 - present), 0) : 0;
      let limit = ceiling + Math.max(loose, 1 - mask[2] * k.deepFade) * (base - ceiling);
      limit += rise + beyond * beyond * Math.max(height[i] + lift[i], 0);
      room[i] = Math.min(room[i], limit - own * Math.min((1 - mask[2]) * k.gapFade, 1));
      hidden[i] = Math.max(hidden[i], sight - k.liftOpening * rise);
      hem[i] = Math.max(hem[i], inside);
    }
    if (number === place) surface.fill(0);
  });
  return { lift, room, hidden, hem, surface };
}

/** How deep each point must go to lie under the moved faces too. */
function underMoved({ twin, corners, weights, rest, way, height, beneath }, { lift, hidden, hem }, wanted, moved, gap, k) {
  const count = twin.length, deeper = wanted.slice(), origin = new Float64Array(3), along = new Float64Array(3);
  for (let i = 0; i < wanted.length; i++) {
    if (hidden[i] >= k.inSight || hem[i] <= k.nearHem) continue;
    let depth = 0;
    for (let c = 0; c < 3; c++) origin[c] = along[c] = 0;
    for (let corner = 0; corner < (i < count ? 1 : 3); corner++) {
      const vertex = i < count ? i : corners[3 * (i - count) + corner], weight = i < count ? 1 : weights[3 * (i - count) + corner];
      depth += weight * wanted[vertex];
      for (let c = 0; c < 3; c++) {
        origin[c] += weight * (rest[3 * vertex + c] + way[3 * vertex + c] * (lift[vertex] - wanted[vertex]));
        along[c] += weight * way[3 * vertex + c];
      }
    }
    if (squaredLength(along) <= 1e-4) continue;
    const below = Math.max(height[i] + lift[i] - depth + Math.min(beneath[i], k.rayStart), 0), reach = below + gap;
    for (let c = 0; c < 3; c++) origin[c] -= along[c] * below;
    let hit = reach;
    for (const faces of moved) hit = faces.firstHit(origin, along, hit);
    if (hit < reach) deeper[i] = Math.max(wanted[i], depth + reach - hit);
  }
  return deeper;
}

/** moved holds the faces over this layer that are not where their maps say. This layer's are added. */
function adaptiveFit(layers, place, settings, k, offsets, clip, moved) {
  const layer = layers[place], { role, height, web, way, outside, triangles } = layer;
  const found = demands(layers, place, settings.gap, k), { lift, hidden, hem } = found;
  const wanted = new Float64Array(height.length);
  for (let i = 0; i < wanted.length; i++) {
    wanted[i] = Math.max(Math.min(height[i] + lift[i], k.ceilingRange[1]) - found.room[i], 0) * (1 - k.keptExcess);
  }
  const rises = withProbes(layer, moved.length ? underMoved(layer, found, wanted, moved, settings.gap, k) : wanted);
  for (let i = 0; i < clip.length; i++) {
    // An edge from one limb to another cannot be pressed under a trouser leg, so it is cut at the hem.
    const torn = web[i] > 0 && wanted[web[i]] > k.tear, lifted = height[i] + lift[i];
    clip[i] = Math.max(hidden[i] - settings.margin, torn ? (hem[i] + hem[web[i]]) / 2 : UNCLIPPED);
    let depth = rises[i];
    if (role === "BODY") depth += Math.min(depth, k.skinSink);
    if (role === "HAIR") depth = Math.min(depth, Math.max(hidden[i], 0) + Math.max(lifted - k.hairClearance, 0));
    if (role === "GARMENT" && hem[i] > k.nearHem) {
      const inside = Math.max(Math.max(hem[i], hidden[i]), -found.room[i] - k.diveRoom) + k.diveReach;
      depth = Math.min(depth, Math.max(lifted + k.diveSlope * Math.max(inside, 0), 0));
    }
    const unmet = Math.max(depth - Math.max(lifted + layer.beneath[i], 0), 0), withdrawn = ramp(unmet, k.retreatRange);
    const over = outside[i] && Math.max(laidOver(found.surface[i], height[i], k), lift[i]);
    rises[i] = lift[i] - depth + unmet;
    for (let at = 3 * i; at < 3 * i + 3; at++) {
      const inside = way[at] * rises[i] + layer.retreat[at] * withdrawn;
      offsets[at] = inside + outside[i] * (way[at] * over - inside);
    }
  }
  if (role !== "GARMENT" || layer.rigid) return found;
  const corners = [], stirs = (vertex) => Math.abs(rises[vertex]) > k.still, shows = (vertex) => hidden[vertex] < k.inSight;
  for (let at = 0; at < triangles.length; at += 3) {
    const u = triangles[at], v = triangles[at + 1], w = triangles[at + 2];
    if (!(stirs(u) || stirs(v) || stirs(w)) || !(shows(u) || shows(v) || shows(w))) continue;
    for (const vertex of [u, v, w]) {
      for (let c = 3 * vertex; c < 3 * vertex + 3; c++) corners.push(layer.rest[c] + way[c] * rises[vertex]);
    }
  }
  if (corners.length) moved.push(new Faces(corners));
  return found;
}

/** Add a hair offset to a layer's offsets. Under a hat, hair rises only as far as it has room. */
export function raise(layer, over, settings, k, offsets) {
  const mask = new Float64Array(3), highest = k.ceilingRange[1];
  for (let i = 0; i < offsets.length / 3; i++) {
    let rise = layer.lift;
    for (const garment of over) {
      sample(garment.mask, layer.uv, i, mask);
      const room = decode(mask[2], k.ceilingRange) - settings.gap - garment.gap - Math.min(layer.height[i], highest);
      const open = 1 - Math.min((1 - mask[2]) * k.gapFade, 1);
      rise = Math.min(rise, Math.max(room, 0) * HAIR_ROOM + open * Math.abs(layer.lift));
    }
    const slide = layer.slides?.slice(8 * i, 8 * i + 8) ?? STRAIGHT, at = layer.lift < 0 ? 0 : 4;
    for (let c = 0; c < 3; c++) offsets[3 * i + c] += slide[at + c] * Math.min(Math.abs(rise), slide[at + 3]);
  }
}

/** What a shape key lifts through the garments above is pressed back. Gives, by name, what to add to each key. */
function pressKeys({ rises, risingKeys, height, way, keep, outside }, { room, lift }, k, offsets) {
  const width = risingKeys.length + 1, morphs = risingKeys.map(() => new Float32Array(offsets.length));
  for (let i = 0; i < keep.length; i++) {
    const base = rises[width * i] - Math.max(room[i] - Math.min(height[i] + lift[i], k.ceilingRange[1]), 0);
    for (let key = 0; key < width; key++) {
      const excess = key ? Math.max(base + rises[width * i + key], 0) - Math.max(base, 0) : Math.max(base, 0);
      const moves = key ? morphs[key - 1] : offsets;
      for (let at = 3 * i; at < 3 * i + 3; at++) moves[at] -= way[at] * excess * (1 - keep[i]) * (1 - outside[i]);
    }
  }
  return new Map(risingKeys.map((name, key) => [name, morphs[key]]));
}
