// DigiFit's wardrobe for any JavaScript engine. SPDX-License-Identifier: MIT
// The fit is computed once per change of outfit, in rest space; skinning and morphs then run as usual.
import { Cut } from "./cut.js";
import { UNCLIPPED, fit, raise } from "./fit.js";
import { match, nameKey, orientations } from "./match.js";
import { DigiFitError, Package } from "./package.js";
import { firstAdaptiveFit, gather } from "./version1.js";

const UNTURNED = { axes: [0, 1, 2], signs: [1, 1, 1] };

/**
 * An engine gives it the model's surfaces: { node, positions, show(visible), reshape(positions, clip, morphs) }.
 * node is the name of the model's node that the surface is, or is a part of.
 */
export class BaseWardrobe {
  #source;
  #ways;
  #data = new Map(); // by layer: what the fit reads, as far as it has been loaded
  #loading = new Map();
  #wanted = null; // an outfit that waits for its data
  #changes = 0;

  /** mirrored: whether the engine's importer changes the handedness of vertex positions. */
  constructor(source, surfaces, { mirrored = false } = {}) {
    const { manifest } = source;
    this.#source = source;
    this.#ways = orientations(mirrored);
    this.manifest = manifest;
    /** method, gap, margin, shrink and clip. Call update() after changing them. */
    this.settings = { ...manifest.settings, shrink: true, clip: true };
    this.worn = [];
    [this.body, ...this.garments] = [manifest.body, ...manifest.garments].map((entry) => {
      const own = manifest.version === 1
        ? [[entry.name, surfaces.filter(({ layer }) => layer === entry.id)]]
        : entry.meshes.map(({ node }) => [node, surfaces.filter((surface) => nameKey(surface.node) === nameKey(node))]);
      for (const [name, found] of own) {
        if (!found.length) throw new DigiFitError(`${manifest.model} does not match its package: it has no mesh "${name}"`);
      }
      const layer = { ...entry, lift: 0, meshes: own.flatMap(([, found]) => found) };
      const attached = (entry.attached ?? []).map(nameKey);
      layer.attached = surfaces.filter((surface) => attached.includes(nameKey(surface.node)));
      const role = entry === manifest.body ? "BODY" : entry.covers ? "GARMENT" : "HAIR";
      const { rigid, gap, firmness = 0, risingKeys } = entry;
      this.#data.set(layer, { role, rigid, gap, firmness, risingKeys, entry, surfaces: own.map(([, found]) => found) });
      return layer;
    });
  }

  /** Put on what was worn at the export. Version 1 is loaded whole, so that its changes never wait. */
  async start() {
    if (this.manifest.version === 1) await this.preload();
    await this.wear(this.garments.filter((garment) => garment.worn).map((garment) => garment.id));
    return this;
  }

  #find(key) {
    const garment = this.garments.find(({ id, name }) => id === key || name === key);
    if (!garment) throw new DigiFitError(`there is no garment "${key}"`);
    return garment;
  }

  /**
   * Put on these garments (names or ids), innermost first, and hide the others. That happens at once if their data
   * is loaded. Otherwise the old outfit stays until the promise resolves, and for good if it rejects.
   */
  wear(keys) {
    this.#wanted = [...new Set(keys.map((key) => this.#find(key)))];
    return this.update();
  }

  /** Put on an outfit that was saved in Blender. */
  wearOutfit(name) {
    if (!Object.hasOwn(this.manifest.outfits, name)) throw new DigiFitError(`there is no outfit "${name}"`);
    return this.wear(this.manifest.outfits[name]);
  }

  /** Move one hair up (positive) or down, in metres, before skinning. */
  setHairOffset(key, offset) {
    this.#find(key).lift = offset;
    return this.update();
  }

  /** Put all hair on a hairline whose mean is [x, y, z], by the signed change in its height. */
  setHairline(mean) {
    for (const garment of this.garments) {
      if (garment.hair?.hairline) garment.lift = mean[1] - garment.hair.hairline[1];
    }
    return this.update();
  }

  /** Load the data of these garments, or of all, for both methods. */
  async preload(keys = this.garments.map(({ id }) => id)) {
    await Promise.all(this.#load([this.body, ...keys.map((key) => this.#find(key))], ["mask", "normalMap", "drape"]));
  }

  update() {
    const worn = this.#wanted ?? this.worn, change = ++this.#changes;
    const loads = this.#load([this.body, ...worn], ["mask", this.settings.method === "CLASSIC" ? "normalMap" : "drape"]);
    if (!loads.length) {
      this.#wanted = null;
      this.#dress(worn);
      return Promise.resolve();
    }
    return Promise.all(loads).then(
      () => (change === this.#changes ? this.update() : undefined),
      (error) => {
        if (change === this.#changes) this.#wanted = null;
        throw error;
      });
  }

  /** Promises of whatever these layers still lack. What fails is tried again the next time. */
  #load(layers, maps) {
    return layers.flatMap((layer) => {
      const data = this.#data.get(layer);
      return ["matches", ...maps.filter((name) => layer[name])].filter((name) => !data[name]).map((name) => {
        const key = `${layer.id} ${name}`;
        if (!this.#loading.has(key)) {
          const load = name === "matches" ? this.#match(layer, data) : this.#source.map(layer[name]);
          this.#loading.set(key, load.then((value) => (data[name] = value)).finally(() => this.#loading.delete(key)));
        }
        return this.#loading.get(key);
      });
    });
  }

  async #match(layer, data) {
    const { model, version } = this.manifest, unlike = `${model} does not match its package`;
    if (version === 1) {
      const read = (probes) => gather(layer.meshes, probes);
      const { columns, points, count } = layer.probes ? await this.#source.file(layer.probes, read) : read(0);
      if (!columns.uv && data.role !== "HAIR") throw new DigiFitError(`${unlike}: "${layer.name}" has lost its attributes`);
      Object.assign(data, columns, { count });
      return points.map((own) => ({ points: own, way: UNTURNED, scale: 1 }));
    }
    const columns = await this.#source.columns(data.entry);
    // A mesh that is symmetrical takes the way that fitted the body.
    if (layer !== this.body) await Promise.all(this.#load([this.body], []));
    const matches = data.entry.meshes.flatMap((mesh, number) => {
      const found = match(data.surfaces[number].map(({ positions }) => positions), columns.position, mesh, this.#ways);
      if (!found) throw new DigiFitError(`${unlike}: "${mesh.node}" has other vertices`);
      if (layer === this.body) this.#ways = [...new Set([found.way, ...this.#ways])];
      return found.points.map((points) => ({ ...found, points }));
    });
    Object.assign(data, columns, { rest: columns.position, count: columns.position.length / 3 });
    return matches;
  }

  #dress(worn) {
    const { constants, version } = this.manifest;
    const settings = { ...this.settings, classic: this.settings.method === "CLASSIC" };
    const layers = [this.body, ...worn], all = layers.map((layer) => Object.assign(this.#data.get(layer), { lift: layer.lift }));
    const projected = all.filter((data) => data.uv); // hair that is not in the wardrobe is only ever raised
    const fitted = fit(projected, settings, constants, version === 1 ? firstAdaptiveFit : undefined);
    const results = all.map((data) => {
      const place = projected.indexOf(data);
      const result = fitted[place] ?? { offsets: new Float32Array(3 * data.count), clip: new Float32Array(data.count).fill(UNCLIPPED) };
      const over = place < 0 ? [] : projected.slice(place + 1).filter(({ mask }) => mask);
      if (data.lift) raise(data, over, settings, constants, result.offsets);
      if (result.offsets.includes(NaN) || result.clip.includes(NaN)) {
        throw new DigiFitError(`"${data.entry.name}" cannot be fitted: a setting or its hair offset is not a number`);
      }
      return result;
    });
    layers.forEach((layer, place) => {
      layer.meshes.forEach((surface, number) => reshape(surface, all[place].matches[number], results[place]));
    });
    for (const garment of this.garments) {
      for (const surface of [...garment.meshes, ...garment.attached]) surface.show(worn.includes(garment));
    }
    this.worn = worn;
  }
}

function reshape(surface, { points, way: { axes, signs }, scale }, { offsets, clip, morphs = [] }) {
  function add(moves, to) {
    for (let i = 0; i < points.length; i++) {
      for (let c = 0; c < 3; c++) to[3 * i + c] += moves[3 * points[i] + axes[c]] * signs[c] * scale;
    }
    return to;
  }
  const own = new Float32Array(points.length);
  for (let i = 0; i < points.length; i++) own[i] = clip[points[i]];
  const added = new Map([...morphs].map(([name, moves]) => [name, add(moves, new Float32Array(3 * points.length))]));
  surface.reshape(add(offsets, new Float32Array(surface.positions)), own, added);
}

export { Cut, DigiFitError, Package };
