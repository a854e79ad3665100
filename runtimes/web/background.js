// Running the jobs in a worker. SPDX-License-Identifier: MIT
import { DigiFitError } from "./package.js";

const FRAME = 17; // milliseconds
const FRAME_BYTES = 1 << 18; // what may be copied to the worker in one frame
const large = new WeakSet();

/** Mark a value that never changes, so that a worker is sent it only once. */
export function lasting(value) {
  large.add(value);
  return value;
}

export class Background {
  #worker = new Worker(new URL("./digifit-worker.js", import.meta.url), { type: "module" });
  #waiting = new Map();
  #held = new WeakMap();
  #count = 0;
  #turn = Promise.resolve();
  #spent = FRAME_BYTES;
  failure = null;

  constructor() {
    this.#worker.onmessage = ({ data: { id, result, error } }) => {
      const { resolve, reject } = this.#waiting.get(id);
      this.#waiting.delete(id);
      error === undefined ? resolve(result) : reject(new Error(error));
    };
    this.#worker.onerror = () => this.stop("digifit-worker.js cannot be loaded. Put it beside digifit.js");
  }

  stop(reason) {
    this.failure = new DigiFitError(reason);
    this.#worker.terminate();
    for (const { reject } of this.#waiting.values()) reject(this.failure);
  }

  /** Resolves in a frame that has room for work of this many bytes. By default that is a frame of its own. */
  #wait = (bytes = FRAME_BYTES) => (this.#turn = this.#turn.then(() => {
    if ((this.#spent += bytes) <= FRAME_BYTES) return undefined;
    this.#spent = bytes;
    return new Promise((resolve) => setTimeout(resolve, FRAME));
  }));

  #post(job, given, moved = []) {
    if (this.failure) throw this.failure;
    const id = this.#count++;
    this.#worker.postMessage({ id, job, given }, moved);
    return new Promise((resolve, reject) => this.#waiting.set(id, { resolve, reject }));
  }

  /** Posting copies an array, so a long one goes over several frames. */
  async #sendInSlices(array) {
    const held = this.#count++, step = FRAME_BYTES / array.BYTES_PER_ELEMENT;
    for (let at = 0; at < array.length; at += step) {
      await this.#wait(Math.min(step, array.length - at) * array.BYTES_PER_ELEMENT);
      const slice = array.slice(at, at + step);
      await this.#post("fill", [held, array.length, at, slice], [slice.buffer]);
    }
    return { held };
  }

  async #hold(value) {
    const held = this.#count++, packed = await this.#packed({ ...value }, true);
    await this.#wait();
    await this.#post("hold", [held, packed]);
    return { held };
  }

  async #packed(value, lasts = false) {
    if (large.has(value)) {
      if (!this.#held.has(value)) this.#held.set(value, this.#hold(value));
      return this.#held.get(value);
    }
    if (lasts && ArrayBuffer.isView(value) && value.length && value.buffer.byteLength > FRAME_BYTES / 32) return this.#sendInSlices(value);
    if (Array.isArray(value)) return Promise.all(value.map((part) => this.#packed(part, lasts)));
    if (value?.constructor !== Object) return value;
    return Object.fromEntries(await this.#packed(Object.entries(value), lasts));
  }

  /** Does a job of jobs.js. Await run.turn() before any other work of the main thread, such as starting a download. */
  run = Object.assign(async (job, ...given) => {
    const packed = await this.#packed(given), held = this.#count++;
    await this.#wait();
    if (job !== "decodePng") return this.#post(job, packed);
    const map = await this.#post("keep", [held, job, ...packed]); // or it would have to be posted back
    this.#held.set(map, { held });
    return map;
  }, { turn: this.#wait });
}
