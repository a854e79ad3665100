// The worker behind wearAsync. Keep it beside digifit.js. SPDX-License-Identifier: MIT
import { JOBS } from "./jobs.js";

const held = new Map();
const jobs = {
  ...JOBS,
  hold: (number, value) => void held.set(number, value),
  fill(number, length, at, slice) {
    if (!at) held.set(number, new slice.constructor(length));
    held.get(number).set(slice, at);
  },
  keep: async (number, job, ...given) => structuredClone(held.set(number, await JOBS[job](...given)).get(number)),
};
const isPlain = (value) => value?.constructor === Object;

function withHeld(value) {
  if (Array.isArray(value)) return value.map(withHeld);
  if (!isPlain(value)) return value;
  return held.get(value.held) ?? Object.fromEntries(Object.entries(value).map(([key, part]) => [key, withHeld(part)]));
}

function buffersOf(value) {
  if (ArrayBuffer.isView(value)) return [value.buffer];
  return Array.isArray(value) || isPlain(value) ? Object.values(value).flatMap(buffersOf) : [];
}

self.onmessage = async ({ data: { id, job, given } }) => {
  try {
    const result = await jobs[job](...withHeld(given));
    self.postMessage({ id, result }, [...new Set(buffersOf(result))]);
  } catch (error) {
    self.postMessage({ id, error: error.message });
  }
};
