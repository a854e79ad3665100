// Clipping with geometry alone. SPDX-License-Identifier: MIT

/** Cuts triangles where the vertices' clip values cross 0. Old vertices keep their numbers; new ones follow. */
export class Cut {
  #made = new Map();
  #edges = []; // for each new vertex: the end in sight, the hidden end, and how far along it lies

  constructor(clip) {
    this.clip = clip;
  }

  #between(seen, hidden) {
    const { clip } = this, key = seen * clip.length + hidden;
    if (!this.#made.has(key)) {
      this.#made.set(key, clip.length + this.#edges.length);
      this.#edges.push([seen, hidden, clip[seen] / (clip[seen] - clip[hidden])]);
    }
    return this.#made.get(key);
  }

  /** What is left of these triangles. Call it for all of a mesh's before extend and skin. */
  triangles(indices) {
    const { clip } = this, kept = new Uint32Array(2 * indices.length), polygon = new Uint32Array(4);
    let length = 0;
    for (let at = 0; at < indices.length; at += 3) {
      if (clip[indices[at]] > 0 && clip[indices[at + 1]] > 0 && clip[indices[at + 2]] > 0) continue;
      let corners = 0;
      for (let c = 0; c < 3; c++) {
        const a = indices[at + c], b = indices[at + ((c + 1) % 3)];
        if (clip[a] <= 0) polygon[corners++] = a;
        if (clip[a] <= 0 !== clip[b] <= 0) polygon[corners++] = clip[a] <= 0 ? this.#between(a, b) : this.#between(b, a);
      }
      for (let c = 2; c < corners; c++) {
        kept[length++] = polygon[0];
        kept[length++] = polygon[c - 1];
        kept[length++] = polygon[c];
      }
    }
    return kept.slice(0, length);
  }

  #longer(values) {
    const width = values.length / this.clip.length, Type = Array.isArray(values) ? Float32Array : values.constructor;
    const longer = new Type(values.length + width * this.#edges.length);
    longer.set(values);
    return [longer, width];
  }

  /** Any vertex attribute or morph target, with the new vertices' values after it. */
  extend(values) {
    const [longer, width] = this.#longer(values);
    let at = values.length;
    for (const [a, b, t] of this.#edges) {
      for (let c = 0; c < width; c++) longer[at++] = values[a * width + c] * (1 - t) + values[b * width + c] * t;
    }
    return longer;
  }

  /** The same for [joints, weights]. A new vertex keeps the strongest joints of its two ends. */
  skin(joints, weights) {
    const [allJoints, width] = this.#longer(joints), [allWeights] = this.#longer(weights);
    this.#edges.forEach(([a, b, t], number) => {
      const sums = new Map();
      for (const [end, share] of [[a, 1 - t], [b, t]]) {
        for (let c = end * width; c < (end + 1) * width; c++) sums.set(joints[c], (sums.get(joints[c]) ?? 0) + weights[c] * share);
      }
      const strongest = [...sums].sort((x, y) => y[1] - x[1]).slice(0, width);
      const total = strongest.reduce((sum, [, weight]) => sum + weight, 0) || 1;
      strongest.forEach(([joint, weight], c) => {
        allJoints[joints.length + number * width + c] = joint;
        allWeights[joints.length + number * width + c] = weight / total;
      });
    });
    return [allJoints, allWeights];
  }
}
