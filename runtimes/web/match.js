// Finding a package's points again in what an importer made of the model. SPDX-License-Identifier: MIT

const TOLERANCE = 2e-4; // of a mesh's diagonal, which allows for 14-bit positions
const CELL = 8; // tolerances

/** What is left of a name after any importer: no case, spaces or ASCII punctuation. */
export const nameKey = (name) => name.replace(/[^A-Za-z0-9\x80-\uffff]/g, "").replace(/[A-Z]/g, (c) => c.toLowerCase());

/** The 48 ways to swap and flip axes, those of the expected handedness first: a body is its own mirror image. */
export function orientations(mirrored) {
  const all = [[0, 1, 2], [0, 2, 1], [1, 2, 0], [1, 0, 2], [2, 0, 1], [2, 1, 0]].flatMap((axes, swaps) =>
    Array.from({ length: 8 }, (_, bits) => {
      const signs = [1, 2, 4].map((bit) => (bits & bit ? -1 : 1));
      return { axes, signs, mirrored: signs[0] * signs[1] * signs[2] * (swaps % 2 ? -1 : 1) < 0 };
    }));
  return [...all.filter((way) => way.mirrored === mirrored), ...all.filter((way) => way.mirrored !== mirrored)];
}

/** A function from a place to the nearest of a mesh's points within tolerance, or -1. */
function pointFinder(position, { first, count }, tolerance) {
  const cell = (x) => Math.floor(x / (CELL * tolerance)), mask = 2 ** Math.ceil(Math.log2(2 * count)) - 1;
  const slot = (x, y, z) => (Math.imul(x, 73856093) ^ Math.imul(y, 19349663) ^ Math.imul(z, 83492791)) & mask;
  const heads = new Int32Array(mask + 1).fill(-1), next = new Int32Array(count);
  for (let i = first + count - 1; i >= first; i--) {
    const at = slot(cell(position[3 * i]), cell(position[3 * i + 1]), cell(position[3 * i + 2]));
    next[i - first] = heads[at];
    heads[at] = i;
  }
  return (p) => {
    let best = -1, least = tolerance ** 2;
    for (let x = cell(p[0] - tolerance); x <= cell(p[0] + tolerance); x++) {
      for (let y = cell(p[1] - tolerance); y <= cell(p[1] + tolerance); y++) {
        for (let z = cell(p[2] - tolerance); z <= cell(p[2] + tolerance); z++) {
          for (let i = heads[slot(x, y, z)]; i >= 0; i = next[i - first]) {
            const d = (position[3 * i] - p[0]) ** 2 + (position[3 * i + 1] - p[1]) ** 2 + (position[3 * i + 2] - p[2]) ** 2;
            if (d < least) [best, least] = [i, d];
          }
        }
      }
    }
    return best;
  };
}

/**
 * For the vertex positions of each surface of one mesh: `points`, the point that each vertex is, and `way` and
 * `scale`, by which the engine's axis c is the package's way.axes[c] times way.signs[c] * scale. Null if none fits.
 */
export function match(surfaces, position, mesh, ways) {
  const low = [Infinity, Infinity, Infinity], high = low.map((x) => -x);
  for (const vertices of surfaces) {
    for (let i = 0; i < vertices.length; i++) {
      low[i % 3] = Math.min(low[i % 3], vertices[i]);
      high[i % 3] = Math.max(high[i % 3], vertices[i]);
    }
  }
  const diagonal = (a, b) => Math.hypot(b[0] - a[0], b[1] - a[1], b[2] - a[2]);
  const size = diagonal(mesh.low, mesh.high), scale = diagonal(low, high) / size;
  if (!(scale > 0 && scale < Infinity)) return null;
  const find = pointFinder(position, mesh, TOLERANCE * size), place = new Float64Array(3);
  const points = surfaces.map((vertices) => new Int32Array(vertices.length / 3));
  const way = ways.find(({ axes, signs }) => surfaces.every((vertices, s) => {
    for (let i = 0; i < points[s].length; i++) {
      for (let c = 0; c < 3; c++) {
        const fromCentre = ((vertices[3 * i + c] - (low[c] + high[c]) / 2) * signs[c]) / scale;
        place[axes[c]] = fromCentre + (mesh.low[axes[c]] + mesh.high[axes[c]]) / 2;
      }
      if ((points[s][i] = find(place)) < 0) return false;
    }
    return true;
  }));
  return way ? { points, way, scale } : null;
}
