// The long work, from plain values to plain values, so that a worker can do it. SPDX-License-Identifier: MIT
import { Cut } from "./cut.js";
import { UNCLIPPED, fit, raise } from "./fit.js";
import { levelsOf } from "./levels.js";
import { match } from "./match.js";
import { decodeColumns, decodePng } from "./package.js";

/** The indices of all the levels, one after another, with the range of each level and of each of its groups. */
function oneBuffer(levels, groups) {
  const length = levels.flatMap(({ parts }) => parts).reduce((sum, part) => sum + part.length, 0);
  const made = { indices: new Uint32Array(length || 3), groups: [], levels: [] }; // WebGPU binds no empty buffer
  let end = 0;
  for (const { reach, parts } of levels) {
    const start = end;
    parts.forEach((part, number) => {
      made.indices.set(part, end);
      if (groups.length) made.groups.push({ ...groups[number], start: end, count: part.length });
      end += part.length;
    });
    made.levels.push({ reach, start, count: length ? end - start : 3 });
  }
  return made;
}

/** A surface's arrays with these positions, and without what is hidden. */
function cutArrays({ indices, groups, attributes, targets, targetNumbers, cuts }, { positions, clip, morphs }) {
  const cut = new Cut(cuts ? clip : new Float32Array(clip.length)), all = indices ?? Uint32Array.from(clip, (_, i) => i);
  const kept = (groups.length ? groups : [{ start: 0, count: all.length }])
    .map(({ start, count }) => cut.triangles(all.subarray(start, start + count)));
  const made = { attributes: {}, targets: {} };
  const { skinIndex, skinWeight, ...plain } = { ...attributes, position: positions };
  for (const [name, values] of Object.entries(plain)) made.attributes[name] = cut.extend(values);
  made.attributes.digifitClip = cut.extend(clip).fill(0, clip.length);
  if (skinIndex) [made.attributes.skinIndex, made.attributes.skinWeight] = cut.skin(skinIndex, skinWeight);
  for (const [name, own] of Object.entries(targets)) made.targets[name] = own.map((values) => cut.extend(values));
  for (const [name, moves] of morphs) {
    const target = made.targets.position?.[targetNumbers[name]];
    if (target) cut.extend(moves).forEach((move, i) => (target[i] += move));
  }
  return { ...made, ...oneBuffer(levelsOf(kept, made.attributes.position, made.attributes.digifitClip), groups) };
}

/** A layer's result in the vertices and axes of each of its surfaces. */
function shapesOf({ surfaces }, { offsets, clip, morphs = [] }) {
  return surfaces.map(({ positions, arrays, points, way: { axes, signs }, scale }) => {
    function add(moves, to) {
      for (let i = 0; i < points.length; i++) {
        for (let c = 0; c < 3; c++) to[3 * i + c] += moves[3 * points[i] + axes[c]] * signs[c] * scale;
      }
      return to;
    }
    const shape = { positions: add(offsets, new Float32Array(positions)), clip: new Float32Array(points.length) };
    for (let i = 0; i < points.length; i++) shape.clip[i] = clip[points[i]];
    shape.morphs = new Map([...morphs].map(([name, moves]) => [name, add(moves, new Float32Array(3 * points.length))]));
    return arrays ? cutArrays(arrays, shape) : shape;
  });
}

const joinedLayer = ({ points, ...maps }) => ({ ...points, ...maps });

export const JOBS = {
  decodePng,
  decodeColumns,
  match,

  /** layers holds the body, then what it wears. Hair that is not in the wardrobe has no uv, and is only ever raised. */
  dress(layers, settings, constants) {
    const all = layers.map(joinedLayer), projected = all.filter(({ uv }) => uv), fitted = fit(projected, settings, constants);
    return all.map((layer) => {
      const result = fitted[projected.indexOf(layer)]
        ?? { offsets: new Float32Array(3 * layer.count), clip: new Float32Array(layer.count).fill(UNCLIPPED) };
      return { result, shapes: shapesOf(layer, result) };
    });
  },

  /** layers holds one hair, then what is over it. result is the hair's from dress. */
  lift(layers, result, lift, settings, constants) {
    const [hair, ...above] = layers.map(joinedLayer), offsets = result.offsets.slice();
    raise({ ...hair, lift }, above.filter(({ mask }) => mask && hair.uv), settings, constants, offsets);
    return [{ shapes: shapesOf(hair, { ...result, offsets }) }];
  },
};
