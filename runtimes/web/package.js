// Reading a package's files. SPDX-License-Identifier: MIT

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
async function decodePng(buffer) {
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
async function decodeColumns(buffer, columns) {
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
const COMMON = numbers("clipRange ceilingRange gapFade keptExcess skinSink hairClearance paintReach classicDepth classicThreshold");
const FIRST_CONSTANTS = { ...COMMON, ...numbers("layerSpacing sinkRamp") };
const CONSTANTS = {
  ...COMMON,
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

export class Package {
  /** url is that of wardrobe.json. read, if given, takes that url or a path of the manifest, and gives an ArrayBuffer. */
  static async open(url, read) {
    const source = new Package(read ?? fetcher(url));
    const name = read ? String(url) : new URL(url, globalThis.location?.href).href;
    const manifest = await source.file(name, (buffer) => JSON.parse(new TextDecoder().decode(buffer)));
    if (manifest?.format !== "digifit-wardrobe") throw new DigiFitError(`${url} is not a wardrobe manifest`);
    if (manifest.version > VERSION) {
      throw new DigiFitError(`${url} is version ${manifest.version}; this runtime reads up to ${VERSION}`);
    }
    const points = manifest.version === 1 ? {} : POINTS_SHAPE;
    const shape = {
      version: 0, model: "", settings: { method: "", gap: 0, margin: 0 }, outfits: {},
      constants: manifest.version === 1 ? FIRST_CONSTANTS : CONSTANTS,
      body: { ...LAYER_SHAPE, ...points }, garments: [{ ...GARMENT_SHAPE, ...points }],
    };
    try {
      requireShape(manifest, shape, "");
    } catch (error) {
      throw new DigiFitError(`${url} is damaged: ${error.message}`);
    }
    return Object.assign(source, { manifest });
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
      throw new DigiFitError(`${path} is damaged: ${error.message}`, error);
    }
  }

  map(path) {
    return this.file(path, decodePng);
  }

  columns({ points, columns }) {
    return this.file(points, (buffer) => decodeColumns(buffer, columns));
  }
}
