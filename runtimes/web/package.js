// Reading a package's files. SPDX-License-Identifier: MIT
import { migrateManifest } from "./version1.js";

const VERSION = 3;

export class DigiFitError extends Error {
  constructor(message, cause) {
    super(`DigiFit: ${message}`, { cause });
  }
}

/** A function from a path, relative to url, to that file's bytes. */
function fetcher(url) {
  const base = new URL(url, globalThis.location?.href);
  return async (path) => {
    const response = await fetch(new URL(path, base));
    if (!response.ok) throw new Error(`${response.status}`);
    return response.arrayBuffer();
  };
}

export async function inflate(...parts) {
  const stream = new Blob(parts).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

/** Decoded here because a canvas may change pixels, for colour or against fingerprinting. */
export async function decodePng(buffer) {
  const view = new DataView(buffer), parts = [];
  const width = view.getUint32(16), height = view.getUint32(20), channels = { 0: 1, 2: 3 }[view.getUint8(25)];
  for (let at = 8; at < buffer.byteLength; at += view.getUint32(at) + 12) {
    if (view.getUint32(at + 4) === 0x49444154) parts.push(new Uint8Array(buffer, at + 8, view.getUint32(at)));
  }
  const rows = await inflate(...parts), stride = width * channels;
  if (rows.length !== height * (stride + 1)) throw new Error("not an 8-bit grey or RGB PNG");
  const pixels = new Uint8Array((height + 1) * stride); // bottom row first, under a row of zeros
  for (let y = 0; y < height; y++) {
    const from = y * (stride + 1) + 1, to = (height - 1 - y) * stride, filter = rows[from - 1];
    for (let x = 0; x < stride; x++) {
      const left = x < channels ? 0 : pixels[to + x - channels], above = pixels[to + stride + x];
      let guess = filter === 1 ? left : filter === 2 ? above : filter === 3 ? (left + above) >> 1 : 0;
      if (filter === 4) {
        const corner = x < channels ? 0 : pixels[to + stride + x - channels];
        const a = Math.abs(above - corner), b = Math.abs(left - corner), c = Math.abs(left + above - 2 * corner);
        guess = a <= b && a <= c ? left : b <= c ? above : corner;
      }
      pixels[to + x] = rows[from + x] + guess;
    }
  }
  if (channels === 1) return { width, height: height / 3, bytes: pixels, blocks: null };
  const bytes = new Uint8Array(height * stride);
  for (let i = 0; i < bytes.length; i++) bytes[(i % 3) * width * height + ((i / 3) | 0)] = pixels[i];
  return { width, height, bytes, blocks: null };
}

/** Each component of each column is four planes of bytes: the zigzagged differences between its rows. */
export async function decodeColumns(buffer, columns) {
  const bytes = await inflate(buffer), decoded = {};
  if (bytes.length !== columns.reduce((sum, { rows, width }) => sum + 4 * rows * width, 0)) {
    throw new Error("its columns are not those of the manifest");
  }
  let at = 0;
  for (const { name, rows, width, step } of columns) {
    const values = (decoded[name] = new (step === 1 ? Int32Array : Float32Array)(rows * width));
    for (let c = 0; c < width; c++, at += 3 * rows) {
      for (let row = 0, value = 0; row < rows; row++, at++) {
        const code = bytes[at] | (bytes[at + rows] << 8) | (bytes[at + 2 * rows] << 16) | (bytes[at + 3 * rows] << 24);
        value += (code >>> 1) ^ -(code & 1);
        values[row * width + c] = value * step;
      }
    }
  }
  return decoded;
}

const numbers = (names) => Object.fromEntries(names.split(" ").map((name) => [name, /Range|surfaceReach/.test(name) ? [0] : 0]));
const CONSTANTS = {
  ...numbers("clipRange ceilingRange gapFade keptExcess skinSink hairClearance paintReach classicDepth classicThreshold"),
  ...numbers("topRange baseRange hemRange deepFade looseRange retreatRange tear still inSight nearHem rayStart"),
  ...numbers("mostLift liftRamp liftOpening keptRelief surfaceReach diveSlope diveReach diveRoom"),
};
const LAYER_SHAPE = { id: 0, name: "" };
const GARMENT_SHAPE = { ...LAYER_SHAPE, worn: true, covers: true, rigid: true, gap: 0 };
const POINTS_SHAPE = {
  points: "",
  risingKeys: [""],
  columns: [{ name: "", rows: 0, width: 0, step: 0 }],
  meshes: [{ node: "", first: 0, count: 0, low: [0], high: [0] }],
};

/** Throws unless value has the keys and types of example. */
function requireShape(value, example, path) {
  if (value === null || typeof value !== typeof example || Array.isArray(value) !== Array.isArray(example)) {
    throw new Error(`${path.slice(1)} is missing or of the wrong type`);
  }
  if (typeof example !== "object") return;
  for (const key of Object.keys(Array.isArray(value) ? value : example)) {
    requireShape(value[key], example[Array.isArray(value) ? 0 : key], `${path}.${key}`);
  }
}

/** The files of a zip with no compression, by name. */
function unzip(buffer) {
  const view = new DataView(buffer), files = new Map();
  for (let at = 0; at + 30 < buffer.byteLength && view.getUint32(at, true) === 0x04034b50;) {
    const size = view.getUint32(at + 18, true), length = view.getUint16(at + 26, true);
    const start = at + 30 + length + view.getUint16(at + 28, true);
    files.set(new TextDecoder().decode(new Uint8Array(buffer, at + 30, length)), buffer.slice(start, (at = start + size)));
  }
  return files;
}

const parseJson = (buffer) => JSON.parse(new TextDecoder().decode(buffer));

/** Throws unless it is whole. Fills in what earlier versions lack. */
function checked(manifest, name, format, kind, shapeWith) {
  if (manifest?.format !== format) throw new DigiFitError(`${name} is not a ${kind}`);
  if (manifest.version > VERSION) throw new DigiFitError(`${name} is version ${manifest.version}; this runtime reads up to ${VERSION}`);
  const points = manifest.version === 1 ? {} : POINTS_SHAPE;
  if (manifest.version === 1) migrateManifest(manifest);
  try {
    requireShape(manifest, { version: 0, model: "", garments: [{ ...GARMENT_SHAPE, ...points }], ...shapeWith(points) }, "");
  } catch (error) {
    throw new DigiFitError(`${name} is damaged: ${error.message}`);
  }
  const garments = manifest.garments.map((entry) =>
    ({ category: entry.covers ? "Garments" : "Hair", exclusive: !entry.covers, order: 0, attached: [], ...entry }));
  const start = garments.filter(({ worn }) => worn).map(({ id }) => id);
  return { sliders: {}, start, ...manifest, body: { attached: [], ...manifest.body }, garments };
}

export class Package {
  /** url is that of wardrobe.json. read, if given, takes that url or a path of the manifest, and gives an ArrayBuffer. */
  static async open(url, read) {
    const source = new Package(read ?? fetcher(url));
    const manifest = await source.file(read ? String(url) : new URL(url, globalThis.location?.href).href, parseJson);
    source.manifest = checked(manifest, url, "digifit-wardrobe", "wardrobe manifest", (points) =>
      ({ settings: { method: "", gap: 0, margin: 0 }, outfits: {}, constants: CONSTANTS, body: { ...LAYER_SHAPE, ...points } }));
    return source;
  }

  /** A garment's own file, as a package. file is a path of the manifest; or, if outside, a URL or the bytes. */
  async garment(file, outside = false) {
    const isBytes = file instanceof ArrayBuffer || ArrayBuffer.isView(file), name = isBytes ? "the garment's file" : String(file);
    const read = isBytes ? () => new Blob([file]).arrayBuffer() : () => fetcher(file)("");
    const files = await (outside ? new Package(read) : this).file(name, unzip);
    const own = new Package(async (path) => files.get(path) ?? Promise.reject(new Error(`${name} lacks it`)));
    const manifest = files.has("garment.json") ? await own.file("garment.json", parseJson) : null;
    own.manifest = checked(manifest, name, "digifit-garment", "garment's file", () => ({ fingerprint: "" }));
    if (manifest.garments.length !== 1) throw new DigiFitError(`${name} is damaged: it does not hold one garment`);
    if (manifest.fingerprint !== this.manifest.fingerprint) {
      throw new DigiFitError(`${name} was exported for another body, map size or format`);
    }
    return own;
  }

  constructor(read) {
    this.read = read;
  }

  /** What decode makes of a file. Every failure names the file. */
  async file(path, decode = (buffer) => buffer) {
    let buffer;
    try {
      buffer = await this.read(path);
    } catch (error) {
      throw new DigiFitError(`${path} cannot be loaded (${error.message})`, error);
    }
    const expected = this.manifest?.files?.[path] ?? buffer.byteLength;
    if (buffer.byteLength !== expected) {
      throw new DigiFitError(`${path} is damaged, or from another export: ${buffer.byteLength} bytes, not ${expected}`);
    }
    try {
      return await decode(buffer);
    } catch (error) {
      throw error instanceof DigiFitError ? error : new DigiFitError(`${path} is damaged: ${error.message}`, error);
    }
  }

  /** run does a job of jobs.js, here or in a worker. */
  async map(path, run) {
    await run.turn?.();
    return this.file(path, (buffer) => run("decodePng", buffer));
  }

  async columns({ points, columns }, run) {
    await run.turn?.();
    return this.file(points, (buffer) => run("decodeColumns", buffer, columns));
  }
}
