// Version 1 packages: their data is in the model's attributes, and their Adaptive is frozen. SPDX-License-Identifier: MIT
import { decode, sample, saturate, withProbes } from "./fit.js";

const FRAME = ["_digifit_tangent", "_digifit_bitangent", "_digifit_normal"];

/** A layer's columns, and each surface's points. Every vertex is a point, and its twin is the first in its place. */
export function gather(surfaces, probeBytes) {
  const columns = { uv: [], height: [], frames: [], twin: [], corners: [], weights: [], keep: [], hide: [], outside: [] };
  const firsts = new Map();
  let count = 0;
  const points = surfaces.map(({ positions, attribute }) => {
    const [uv, height, point, paint, ...frame] =
      ["_digifit_uv", "_digifit_height", "_digifit_point", "_digifit_paint", ...FRAME].map(attribute);
    return Int32Array.from({ length: positions.length / 3 }, (_, i) => {
      if (!uv) return count++;
      if (!firsts.has(point[i])) firsts.set(point[i], count);
      columns.uv.push(uv[2 * i], 1 - uv[2 * i + 1]);
      columns.height.push(height[i]);
      columns.twin.push(firsts.get(point[i]));
      columns.keep.push(paint[2 * i]);
      columns.hide.push(paint[2 * i + 1]);
      columns.outside.push(0);
      for (const axis of frame) columns.frames.push(axis[3 * i], axis[3 * i + 1], axis[3 * i + 2]);
      return count++;
    });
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
  return { columns: columns.twin.length ? columns : {}, points, count };
}

export function firstAdaptiveFit(layers, place, settings, k, offsets, clip) {
  const layer = layers[place], { uv, height, frames } = layer, highest = k.ceilingRange[1];
  const over = layers.slice(place + 1).filter((garment) => garment.mask), mask = new Float64Array(3);
  const [wanted, hidden, covered] = [0, 0, 0].map(() => new Float64Array(height.length));
  hidden.fill(k.clipRange[0]);
  for (let i = 0; i < height.length; i++) {
    let spacing = 0, room = highest;
    for (const garment of over) {
      sample(garment.mask, uv, i, mask);
      const fade = Math.min((1 - mask[2]) * k.gapFade, 1), present = Math.min(2 * mask[0], 1);
      room = Math.min(room, decode(mask[2], k.ceilingRange) - (settings.gap + garment.gap + spacing) * fade);
      hidden[i] = Math.max(hidden[i], decode(mask[1], k.clipRange));
      covered[i] += present;
      spacing += present * (k.layerSpacing + garment.entry.sag);
    }
    wanted[i] = Math.max(Math.min(height[i], highest) - room, 0) * (1 - k.keptExcess);
  }
  const depths = withProbes(layer, wanted);
  for (let i = 0; i < clip.length; i++) {
    let depth = depths[i];
    if (layer.role === "BODY") {
      depth += Math.min(depth, k.skinSink * saturate(Math.max(covered[i] - 1, hidden[i] / k.sinkRamp)));
    } else if (layer.role === "HAIR") {
      depth = Math.min(depth, Math.max(hidden[i], 0) + Math.max(height[i] - k.hairClearance, 0));
    }
    for (let c = 0; c < 3; c++) offsets[3 * i + c] = -frames[9 * i + 6 + c] * depth;
    clip[i] = hidden[i] - settings.margin;
  }
}
