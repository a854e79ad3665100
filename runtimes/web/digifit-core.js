// DigiFit's wardrobe for any JavaScript engine. SPDX-License-Identifier: MIT
// The fit is computed once per outfit, in rest space; skinning and morphs then run as usual.
import { Cut } from "./cut.js";
import { Library } from "./library.js";
import { nameKey } from "./match.js";
import { DigiFitError, Package } from "./package.js";

/** One character. digifit-core.d.ts describes the surfaces that an engine gives it, and the options. */
export class BaseWardrobe {
  #library;
  #surfaces;
  #options;
  #layers = new Map(); // by the library's item
  #states = new Map(); // by layer: { item, loading, surfaces }, with a list of surfaces for each mesh
  #shapes = new Map(); // by surface: what it shows
  #pieces = [];
  #wanted = null; // an outfit that is on its way
  #inBackground = false;
  #changes = 0;

  constructor(source, surfaces, options = {}) {
    const { manifest } = source;
    this.#library = Library.join(source, options.mirrored ?? false);
    this.#surfaces = [...surfaces];
    this.#options = options;
    this.manifest = manifest;
    /** method, gap, margin, shrink and clip. Call update() after changing them. */
    this.settings = { ...manifest.settings, shrink: true, clip: true };
    this.worn = [];
    [this.body] = [this.#layer(this.#library.body), ...this.garments];
  }

  /** Innermost first. */
  get garments() {
    return this.#open.items.map((item) => this.#layer(item));
  }

  get #open() {
    if (!this.#library) throw new DigiFitError("the wardrobe has been disposed of");
    return this.#library;
  }

  #layer(item) {
    if (!this.#layers.has(item)) {
      const layer = { ...item.entry, lift: 0, meshes: [], attached: [] };
      const own = this.#surfaces.filter(({ garment }) => garment === (item.separate ? layer.name : undefined));
      this.#states.set(layer, { item, loading: new Map(), surfaces: own.length || !item.separate ? this.#assign(layer, item, own) : null });
      this.#layers.set(item, layer);
    }
    return this.#layers.get(item);
  }

  #assign(layer, { entry, file }, surfaces) {
    const named = (node) => surfaces.filter((surface) => nameKey(surface.node) === nameKey(node));
    const own = entry.meshes?.map(({ node }) => [node, named(node)]) ?? [[entry.name, surfaces.filter((one) => one.layer === entry.id)]];
    for (const [name, found] of own) {
      if (!found.length) throw new DigiFitError(`${(file ?? this).manifest.model} does not match its package: it has no mesh "${name}"`);
    }
    Object.assign(layer, { meshes: own.flatMap(([, found]) => found), attached: entry.attached.flatMap(named) });
    return own.map(([, found]) => found);
  }

  #startSliders({ sliders }, surfaces) {
    for (const [node, values] of Object.entries(sliders)) {
      for (const surface of surfaces.filter((one) => nameKey(one.node) === nameKey(node))) {
        for (const [name, value] of Object.entries(values)) surface.setSlider?.(name, value);
      }
    }
  }

  /** Set the artist's sliders, and put on the first outfit. Version 1 is loaded whole, so that its changes never wait. */
  async start({ background = false } = {}) {
    this.#startSliders(this.manifest, this.#surfaces);
    if (this.manifest.version === 1) await this.preload();
    await (background ? this.wearAsync(this.manifest.start) : this.wear(this.manifest.start));
    return this;
  }

  /** By its name, its id, or the name of its object in Blender. */
  #find(key) {
    const { garments } = this;
    const garment = garments.find(({ id, name }) => id === key || name === key) ?? garments.find(({ objects }) => objects?.includes(key));
    if (!garment) throw new DigiFitError(`there is no garment "${key}"`);
    return garment;
  }

  /** Add a garment from its own file, for all the characters of this package. file is a URL or the bytes. */
  async addGarment(file) {
    const opened = await this.#open.source.garment(file, true);
    return this.#layer(this.#open.add(opened));
  }

  /** A garment's small picture, or null if the package has none. */
  async picture(key) {
    const { entry, listing } = this.#states.get(this.#find(key)).item;
    return entry.picture ? new Blob([await listing.file(entry.picture)], { type: "image/png" }) : null;
  }

  #want(keys) {
    this.#wanted = [...new Set(keys.map((key) => this.#find(key)))];
    return this;
  }

  /**
   * Put on these garments (names or ids), innermost first, and hide the others. That happens at once if their data
   * is loaded. Otherwise the old outfit stays until the promise resolves, and for good if it rejects.
   */
  wear(keys) {
    return this.#want(keys).update();
  }

  /** The same in a worker. Gives false if a later change has taken its place. */
  wearAsync(keys) {
    return this.#want(keys).updateAsync();
  }

  /** Put on an outfit that was saved in Blender. */
  wearOutfit(name) {
    if (!Object.hasOwn(this.manifest.outfits, name)) throw new DigiFitError(`there is no outfit "${name}"`);
    return this.wear(this.manifest.outfits[name]);
  }

  #with(key) {
    const garment = this.#find(key), order = this.garments, before = this.#wanted ?? this.worn;
    if (before.includes(garment)) return before.map(({ name }) => name);
    const kept = before.filter(({ category }) => !garment.exclusive || category !== garment.category);
    const place = kept.findIndex((other) => order.indexOf(other) > order.indexOf(garment));
    kept.splice(place < 0 ? kept.length : place, 0, garment);
    return kept.map(({ name }) => name);
  }

  #without(key) {
    const garment = this.#find(key);
    return (this.#wanted ?? this.worn).filter((other) => other !== garment).map(({ name }) => name);
  }

  /** Put one garment on in its place in the order, and take off any that it replaces. */
  equip(key) {
    return this.wear(this.#with(key));
  }

  equipAsync(key) {
    return this.wearAsync(this.#with(key));
  }

  unequip(key) {
    return this.wear(this.#without(key));
  }

  unequipAsync(key) {
    return this.wearAsync(this.#without(key));
  }

  /** Set the morph target of this name on every mesh, worn or not. */
  setSlider(name, value) {
    const found = this.#surfaces.filter((surface) => surface.setSlider?.(name, value));
    if (!found.length) throw new DigiFitError(`there is no slider "${name}"`);
  }

  /** Move one hair up (positive) or down, in metres, before skinning. */
  setHairOffset(key, offset) {
    this.#find(key).lift = offset;
    return this.#inBackground ? this.updateAsync() : this.update();
  }

  /** Put all hair on a hairline whose mean is [x, y, z], by the signed change in its height. */
  setHairline(mean) {
    for (const garment of this.garments) {
      if (garment.hair?.hairline) garment.lift = mean[1] - garment.hair.hairline[1];
    }
    return this.#inBackground ? this.updateAsync() : this.update();
  }

  /** Load the data of these garments, or of all, for both methods. */
  async preload(keys = this.garments.map(({ name }) => name)) {
    await Promise.all(this.#load(keys.map((key) => this.#find(key)), ["mask", "normalMap", "drape"]));
  }

  /** Promises of whatever the body and these garments still lack. */
  #load(garments, maps, inBackground = false) {
    const library = this.#open;
    return [this.body, ...garments].map((layer) => [layer, this.#states.get(layer)])
      .filter(([, { item, surfaces }]) => !surfaces || !item.points || maps.some((name) => item.entry[name] && !item[name]))
      .map(async ([layer, state]) => {
        const run = inBackground ? library.runThere : undefined;
        await library.load(state.item, await Library.once(state, "surfaces", () => this.#addSurfaces(layer, state.item)), maps, run);
      });
  }

  async #addSurfaces(layer, item) {
    if (!this.#options.addModel) throw new DigiFitError(`"${layer.name}" is in a file of its own, which needs the option addModel`);
    const file = await this.#open.sourceOf(item), { model } = file.manifest;
    const bytes = await Library.once(item, "model", () => file.file(model));
    const surfaces = await this.#options.addModel(bytes, layer.name).catch((error) => {
      throw new DigiFitError(`${model} is damaged: ${error.message}`, error);
    });
    for (const surface of surfaces) surface.show(false);
    this.#startSliders(file.manifest, surfaces);
    this.#surfaces.push(...surfaces);
    return this.#assign(layer, item, surfaces);
  }

  #begin(inBackground) {
    const worn = this.#wanted ?? this.worn, change = ++this.#changes;
    const { method, gap, margin, shrink, clip } = this.settings, classic = method === "CLASSIC";
    const unfit = [this.body, ...worn].find(({ lift }) => ![gap, margin, lift].every((value) => Number.isFinite(Number(value))));
    if (unfit) {
      this.#end();
      throw new DigiFitError(`"${unfit.name}" cannot be fitted: a setting or its hair offset is not a number`);
    }
    this.#inBackground = inBackground;
    const isWanted = () => change === this.#changes;
    return {
      worn,
      isWanted,
      loads: this.#load(worn, ["mask", classic ? "normalMap" : "drape"], inBackground),
      request: () => ({
        settings: { classic, gap, margin, shrink, clip },
        layers: [this.body, ...worn].map((layer) => ({ item: this.#states.get(layer).item, surfaces: layer.meshes, lift: layer.lift })),
      }),
      fail: (error) => {
        if (isWanted()) this.#end();
        if (this.#library) throw error;
        return false;
      },
    };
  }

  #end() {
    [this.#wanted, this.#inBackground] = [null, false];
  }

  update() {
    const { worn, isWanted, loads, request, fail } = this.#begin(false);
    if (loads.length) return Promise.all(loads).then(() => (isWanted() ? this.update() : undefined), fail);
    this.#end();
    this.#show(worn, this.#library.now(request()));
    return Promise.resolve();
  }

  updateAsync() {
    const { worn, isWanted, loads, request, fail } = this.#begin(true);
    return Promise.all(loads).then(() => (isWanted() ? this.#library.later(request(), isWanted) : [])).then((pieces) => {
      if (!isWanted()) {
        for (const piece of pieces) piece.release();
        return false;
      }
      this.#end();
      this.#show(worn, pieces);
      return true;
    }, fail);
  }

  #show(worn, pieces) {
    const shapes = new Map();
    for (const { item, shapes: own } of pieces.flatMap(({ layers }) => layers)) {
      this.#layer(item).meshes.forEach((surface, number) => shapes.set(surface, own[number]));
    }
    for (const [surface, shape] of shapes) {
      if (this.#shapes.get(surface) === shape) continue;
      surface.use ? surface.use(shape) : surface.reshape(shape.positions, shape.clip, shape.morphs);
    }
    for (const surface of this.#shapes.keys()) if (!shapes.has(surface)) surface.use?.(null);
    for (const garment of this.garments) {
      for (const surface of [...garment.meshes, ...garment.attached]) surface.show(worn.includes(garment));
    }
    for (const piece of this.#pieces) piece.release();
    const isOther = worn.length !== this.worn.length || worn.some((garment, place) => garment !== this.worn[place]);
    [this.#shapes, this.#pieces, this.worn] = [shapes, pieces, worn];
    if (isOther) this.#options.dressed?.(worn);
  }

  /** Let go of its meshes. The last character of a package also frees the cache, the data and the worker. */
  dispose() {
    if (!this.#library) return;
    this.#changes++;
    this.#show([], []);
    this.#library.leave();
    this.#library = null;
  }
}

export { Cut, DigiFitError, Package };
