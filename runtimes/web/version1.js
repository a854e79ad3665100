// Bringing a version 1 package up to date. Its data is in the model's attributes. SPDX-License-Identifier: MIT

const FRAME_ATTRIBUTES = ["_digifit_tangent", "_digifit_bitangent", "_digifit_normal"];
const UNTURNED = { axes: [0, 1, 2], signs: [1, 1, 1] };
const DEEP = 1; // metres: version 1 did not know how thick the body is
const LATER_CONSTANTS = {
  topRange: [0, 0.16], baseRange: [0.16, -0.09], hemRange: [-0.064, 0.064], looseRange: [0.01, 0.03], retreatRange: [0.003, 0.015],
  surfaceReach: [-0.04, -0.01], deepFade: 20, diveSlope: 2, diveReach: 0.005, diveRoom: 0.013, tear: 0.012, still: 0.001,
  inSight: 0.03, nearHem: -0.03, rayStart: 0.04, mostLift: 0.06, liftRamp: 2, liftOpening: 2, keptRelief: 0.5,
};

export function migrateManifest(manifest) {
  manifest.constants = { ...LATER_CONSTANTS, ...manifest.constants };
  for (const entry of [manifest.garments].flat()) if (entry?.mask) entry.drape = entry.mask;
}

/** A drape map with no thickness, whose distance to the hem is the mask's distance out of sight. */
export function drapeFromMask({ width, height, bytes }) {
  const plane = width * height, drape = new Uint8Array(3 * plane);
  drape.set(bytes.subarray(plane, 2 * plane), 2 * plane);
  return { width, height, bytes: drape, blocks: null };
}

/** A layer's columns, and each surface's match. Every vertex is a point, and its twin is the first in its place. */
export function pointsFromAttributes(surfaces, probeBytes) {
  const names = "position uv height frames way twin corners weights keep hide triangles".split(" ");
  const columns = Object.fromEntries(names.map((name) => [name, []])), firsts = new Map();
  let count = 0;
  const matches = surfaces.map(({ positions, attribute, arrays }) => {
    const [uv, height, point, paint, ...frame] =
      ["_digifit_uv", "_digifit_height", "_digifit_point", "_digifit_paint", ...FRAME_ATTRIBUTES].map(attribute);
    for (const vertex of arrays?.indices ?? []) columns.triangles.push(count + vertex);
    const points = Int32Array.from({ length: positions.length / 3 }, (_, i) => {
      const vector = (values) => [values[3 * i], values[3 * i + 1], values[3 * i + 2]];
      columns.position.push(...vector(positions));
      if (!uv) return count++;
      if (!firsts.has(point[i])) firsts.set(point[i], count);
      columns.uv.push(uv[2 * i], 1 - uv[2 * i + 1]);
      columns.height.push(height[i]);
      columns.twin.push(firsts.get(point[i]));
      columns.keep.push(paint[2 * i]);
      columns.hide.push(paint[2 * i + 1]);
      columns.frames.push(...frame.flatMap(vector));
      columns.way.push(...vector(frame[2]));
      return count++;
    });
    return { points, way: UNTURNED, scale: 1 };
  });
  const probes = new Float32Array(probeBytes);
  if (probes.length % 9) throw new Error("it ends within a probe");
  for (let at = 0; at < probes.length; at += 9) {
    const corners = [0, 1, 2].map((c) => firsts.get(probes[at + c]));
    if (corners.includes(undefined)) continue;
    columns.corners.push(...corners);
    columns.weights.push(...probes.subarray(at + 3, at + 6));
    columns.uv.push(probes[at + 6], 1 - probes[at + 7]);
    columns.height.push(probes[at + 8]);
  }
  const typed = (name) => (["twin", "corners", "triangles"].includes(name) ? Int32Array : Float64Array).from(columns[name]);
  if (!columns.twin.length) return { columns: { position: typed("position") }, matches };
  const blank = { web: new Int32Array(count), outside: new Float32Array(count), retreat: new Float32Array(3 * count) };
  const beneath = new Float32Array(columns.height.length).fill(DEEP);
  return { columns: { ...Object.fromEntries(names.map((name) => [name, typed(name)])), ...blank, beneath }, matches };
}
