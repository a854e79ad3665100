// Levels of detail: fewer triangles on the same vertices. Levels.cs does the same. SPDX-License-Identifier: MIT

const REACHES = [1 / 96, 1 / 32]; // for each level: how far a vertex may slide, as a share of the mesh's diagonal
const OFF_SURFACE = 1 / 12; // of that reach: how far one slide may leave the surface
const PASSES = 2;
/** A level is drawn once its reach looks smaller than this share of the screen's height. */
export const UNSEEN = 1 / 540;

/** 1 for each vertex on a hem, a cut, a seam or the edge of the clip. Those stay, so no hole opens. */
function pinned(parts, clip) {
  const pins = new Uint8Array(clip.length), hash = (vertex) => Math.imul(vertex, vertex + 0x3c6ef35f);
  for (const indices of parts) {
    const open = new Int32Array(clip.length); // round a closed fan, each neighbour comes once before and once after
    for (let at = 0; at < indices.length; at += 3) {
      for (let k = 0; k < 3; k++) {
        const a = indices[at + k], b = indices[at + ((k + 1) % 3)], c = indices[at + ((k + 2) % 3)];
        open[a] += hash(b) - hash(c);
        if (clip[b] > 0 !== clip[c] > 0) pins[a] = pins[b] = pins[c] = 1;
      }
    }
    for (let i = 0; i < pins.length; i++) if (open[i]) pins[i] = 1;
  }
  return pins;
}

function normalsOf(parts, p) {
  const normals = new Float32Array(p.length);
  for (const indices of parts) {
    for (let at = 0; at < indices.length; at += 3) {
      const a = 3 * indices[at], b = 3 * indices[at + 1], c = 3 * indices[at + 2];
      for (let k = 0; k < 3; k++) {
        const u = (k + 1) % 3, v = (k + 2) % 3;
        const area = (p[b + u] - p[a + u]) * (p[c + v] - p[a + v]) - (p[b + v] - p[a + v]) * (p[c + u] - p[a + u]);
        normals[a + k] += area;
        normals[b + k] += area;
        normals[c + k] += area;
      }
    }
  }
  return normals;
}

/** Slides vertices onto their neighbours. slid holds the furthest that any vertex has come to each. */
function collapsed(indices, p, n, pins, slid, reach) {
  const to = new Int32Array(pins.length).fill(-1), kept = new Uint32Array(indices.length);
  for (let at = 0; at < indices.length; at++) {
    const a = indices[at], b = indices[at % 3 === 2 ? at - 2 : at + 1];
    if (pins[a] || to[a] >= 0 || (to[b] >= 0 && to[b] !== b)) continue;
    const x = p[3 * b] - p[3 * a], y = p[3 * b + 1] - p[3 * a + 1], z = p[3 * b + 2] - p[3 * a + 2];
    const nx = n[3 * a], ny = n[3 * a + 1], nz = n[3 * a + 2], far = slid[a] + Math.sqrt(x * x + y * y + z * z);
    if (far > reach || Math.abs(x * nx + y * ny + z * nz) > OFF_SURFACE * reach * Math.sqrt(nx * nx + ny * ny + nz * nz)) continue;
    to[a] = to[b] = b;
    slid[b] = Math.max(slid[b], far);
  }
  const moved = (at) => (to[indices[at]] < 0 ? indices[at] : to[indices[at]]);
  let length = 0;
  for (let at = 0; at < indices.length; at += 3) {
    const a = (kept[length] = moved(at)), b = (kept[length + 1] = moved(at + 1)), c = (kept[length + 2] = moved(at + 2));
    if (a !== b && b !== c && c !== a) length += 3;
  }
  return kept.subarray(0, length);
}

/** parts has the triangles of each material. Gives { reach, parts } for each level, from the mesh itself to the coarsest. */
export function levelsOf(parts, positions, clip) {
  const low = [Infinity, Infinity, Infinity], high = low.map((x) => -x);
  for (let i = 0; i < positions.length; i++) {
    low[i % 3] = Math.min(low[i % 3], positions[i]);
    high[i % 3] = Math.max(high[i % 3], positions[i]);
  }
  const diagonal = Math.hypot(...high.map((x, c) => x - low[c])), levels = [{ reach: 0, parts }];
  const pins = pinned(parts, clip), normals = normalsOf(parts, positions), slid = new Float32Array(clip.length);
  for (const share of REACHES) {
    const reach = share * diagonal;
    for (let pass = 0; pass < PASSES; pass++) parts = parts.map((indices) => collapsed(indices, positions, normals, pins, slid, reach));
    levels.push({ reach, parts });
  }
  return levels;
}
