// Short rays against a mesh. SPDX-License-Identifier: MIT

const SMALLEST_CELL = 0.025, MOST_CELLS = 64; // metres, and along one axis

/** Triangles in a uniform grid. corners holds nine numbers for each. */
export class Faces {
  #range = new Int32Array(6);

  constructor(corners) {
    const count = corners.length / 9, boxes = new Float64Array(6 * count);
    const low = [Infinity, Infinity, Infinity], high = low.map((x) => -x);
    for (let face = 0; face < count; face++) {
      for (let c = 0, at = 9 * face; c < 3; c++, at++) {
        low[c] = Math.min(low[c], (boxes[6 * face + c] = Math.min(corners[at], corners[at + 3], corners[at + 6])));
        high[c] = Math.max(high[c], (boxes[6 * face + 3 + c] = Math.max(corners[at], corners[at + 3], corners[at + 6])));
      }
    }
    const cell = Math.max(SMALLEST_CELL, ...high.map((x, c) => (x - low[c]) / MOST_CELLS));
    const shape = high.map((x, c) => Math.floor((x - low[c]) / cell) + 1);
    Object.assign(this, { corners, boxes, low, cell, shape, box: new Float64Array(6), faces: [], next: [] });
    this.heads = new Int32Array(shape[0] * shape[1] * shape[2]).fill(-1);
    for (let face = 0; face < count; face++) {
      const r = this.#cells(boxes, 6 * face);
      for (let x = r[0]; x <= r[3]; x++) for (let y = r[1]; y <= r[4]; y++) for (let z = r[2]; z <= r[5]; z++) {
        const at = (x * shape[1] + y) * shape[2] + z;
        this.next.push(this.heads[at]);
        this.heads[at] = this.faces.push(face) - 1;
      }
    }
  }

  #cells(boxes, at) {
    for (let c = 0; c < 3; c++) {
      this.#range[c] = Math.max(Math.floor((boxes[at + c] - this.low[c]) / this.cell), 0);
      this.#range[3 + c] = Math.min(Math.floor((boxes[at + 3 + c] - this.low[c]) / this.cell), this.shape[c] - 1);
    }
    return this.#range;
  }

  /** How many times way it is from origin to the first triangle, from either side; limit if that is less. */
  firstHit(origin, way, limit) {
    const { corners: p, boxes, box, shape, heads, next, faces } = this;
    for (let c = 0; c < 3; c++) {
      box[c] = origin[c] + Math.min(way[c] * limit, 0);
      box[3 + c] = origin[c] + Math.max(way[c] * limit, 0);
    }
    const r = this.#cells(box, 0), dx = way[0], dy = way[1], dz = way[2];
    for (let x = r[0]; x <= r[3]; x++) for (let y = r[1]; y <= r[4]; y++) for (let z = r[2]; z <= r[5]; z++) {
      for (let link = heads[(x * shape[1] + y) * shape[2] + z]; link >= 0; link = next[link]) {
        const b = 6 * faces[link], a = 9 * faces[link];
        if (boxes[b + 1] > box[4] || boxes[b + 4] < box[1] || boxes[b] > box[3] || boxes[b + 3] < box[0]
          || boxes[b + 2] > box[5] || boxes[b + 5] < box[2]) continue;
        const ux = p[a + 3] - p[a], uy = p[a + 4] - p[a + 1], uz = p[a + 5] - p[a + 2];
        const vx = p[a + 6] - p[a], vy = p[a + 7] - p[a + 1], vz = p[a + 8] - p[a + 2];
        const sx = origin[0] - p[a], sy = origin[1] - p[a + 1], sz = origin[2] - p[a + 2];
        const hx = dy * vz - dz * vy, hy = dz * vx - dx * vz, hz = dx * vy - dy * vx;
        const qx = sy * uz - sz * uy, qy = sz * ux - sx * uz, qz = sx * uy - sy * ux;
        const scale = 1 / (ux * hx + uy * hy + uz * hz), along = (vx * qx + vy * qy + vz * qz) * scale;
        const u = (sx * hx + sy * hy + sz * hz) * scale, v = (dx * qx + dy * qy + dz * qz) * scale;
        if (u >= 0 && v >= 0 && u + v <= 1 && along >= 0 && along < limit) limit = along;
      }
    }
    return limit;
  }
}
