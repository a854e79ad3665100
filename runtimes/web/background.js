// Running the jobs in a worker. SPDX-License-Identifier: MIT
import { DigiFitError } from "./package.js";

const FRAME = 17; // milliseconds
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

  /** Posting copies the arrays, so there is one message in a frame. */
  async #post(job, given) {
    await (this.#turn = this.#turn.then(() => new Promise((resolve) => setTimeout(resolve, FRAME))));
    if (this.failure) throw this.failure;
    const id = this.#count++;
    this.#worker.postMessage({ id, job, given });
    return new Promise((resolve, reject) => this.#waiting.set(id, { resolve, reject }));
  }

  async #packed(value) {
    if (large.has(value)) {
      if (!this.#held.has(value)) {
        const held = this.#count++;
        this.#held.set(value, this.#post("hold", [held, value]).then(() => ({ held })));
      }
      return this.#held.get(value);
    }
    if (Array.isArray(value)) return Promise.all(value.map((part) => this.#packed(part)));
    if (value?.constructor !== Object) return value;
    return Object.fromEntries(await this.#packed(Object.entries(value)));
  }

  run = async (job, ...given) => this.#post(job, await this.#packed(given));
}
