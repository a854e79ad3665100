// What all the characters of a package share: its data, their meshes and a worker. SPDX-License-Identifier: MIT
import { Background, lasting } from "./background.js";
import { JOBS } from "./jobs.js";
import { orientations } from "./match.js";
import { DigiFitError } from "./package.js";
import { drapeFromMask, pointsFromAttributes } from "./version1.js";

const IDLE = 16; // outfits that are kept though nobody wears them

/** Meshes by key. Whatever take or keep gives must be released. */
class Cache {
  #pieces = new Map(); // the latest last

  take(key) {
    const piece = this.#pieces.get(key);
    if (!piece) return undefined;
    this.#pieces.delete(key);
    this.#pieces.set(key, piece);
    piece.users++;
    return piece;
  }

  keep(key, layers) {
    if (!this.#pieces.has(key)) {
      const piece = { layers, users: 0, release: () => (piece.users--, this.trim(IDLE)) };
      this.#pieces.set(key, piece);
    }
    return this.take(key);
  }

  trim(most) {
    const idle = [...this.#pieces].filter(([, { users }]) => !users);
    for (const [key, { layers }] of idle.slice(0, Math.max(idle.length - most, 0))) {
      this.#pieces.delete(key);
      for (const shape of layers.flatMap(({ shapes }) => shapes)) shape.dispose?.();
    }
  }
}

const libraries = new WeakMap();
const runHere = (job, ...given) => JOBS[job](...given);

export class Library {
  #ways;
  #outfits = new Cache();
  #raised = new Cache(); // apart, so that a hair slider drives no outfit out
  #background;
  #queue = Promise.resolve();
  #users = 0;

  /** Call leave() when done with it. */
  static join(source, mirrored) {
    if (!libraries.has(source)) libraries.set(source, new Library(source, mirrored));
    libraries.get(source).#users++;
    return libraries.get(source);
  }

  constructor(source, mirrored) {
    const itemOf = (entry) => ({ entry, listing: source, separate: Boolean(entry.file), loading: new Map() });
    this.source = source;
    this.body = itemOf(source.manifest.body);
    this.items = source.manifest.garments.map(itemOf);
    this.#ways = orientations(mirrored);
  }

  leave() {
    if (--this.#users) return;
    libraries.delete(this.source);
    this.#outfits.trim(0);
    this.#raised.trim(0);
    this.#background?.stop("the wardrobe has been disposed of");
  }

  /** A garment's own file. It goes before the first garment that is worn further out. */
  add(file) {
    const [entry] = file.manifest.garments, shape = ({ meshes, columns }) => JSON.stringify([meshes, columns]);
    const known = this.items.find((item) => item.entry.name === entry.name);
    if (known && shape(known.entry) !== shape(entry)) throw new DigiFitError(`there is another garment "${entry.name}" already`);
    if (known) return known;
    const item = { entry, listing: file, file, separate: true, loading: new Map() };
    const place = this.items.findIndex((other) => other.entry.order > entry.order);
    this.items.splice(place < 0 ? this.items.length : place, 0, item);
    return item;
  }

  get runThere() {
    if (!this.#background || this.#background.failure) this.#background = new Background();
    return this.#background.run;
  }

  /** Set item[name] from load(), once for all who ask. What fails is tried again the next time. */
  static once(item, name, load) {
    if (!item[name] && !item.loading.has(name)) {
      item.loading.set(name, load().then((value) => (item[name] = value)).finally(() => item.loading.delete(name)));
    }
    return item[name] ?? item.loading.get(name);
  }

  /** The package that has its data. */
  async sourceOf(item) {
    return item.separate ? Library.once(item, "file", () => this.source.garment(item.entry.file)) : this.source;
  }

  /** Its points and these maps. surfaces has a list for each of its meshes. */
  async load(item, surfaces, maps, run = runHere) {
    const source = await this.sourceOf(item), isFirst = source.manifest.version === 1;
    const mapOf = (name) => Library.once(item, name, async () =>
      lasting(isFirst && name === "drape" ? drapeFromMask(await mapOf("mask")) : await source.map(item.entry[name], run)));
    await Promise.all([
      Library.once(item, "points", () => this.#points(item, source, surfaces, run)),
      ...maps.filter((name) => item.entry[name]).map(mapOf),
    ]);
  }

  async #points(item, source, surfaces, run) {
    const { entry } = item, unlike = `${source.manifest.model} does not match its package`;
    const role = item === this.body ? "BODY" : entry.covers ? "GARMENT" : "HAIR";
    let columns, matches = [];
    if (source.manifest.version === 1) {
      const read = (probes) => pointsFromAttributes(surfaces[0], probes);
      ({ columns, matches } = entry.probes ? await source.file(entry.probes, read) : read(0));
      if (!columns.uv && role !== "HAIR") throw new DigiFitError(`${unlike}: "${entry.name}" has lost its attributes`);
    } else {
      columns = await source.columns(entry, run);
      // A mesh that is symmetrical takes the way that fitted the body.
      const body = item === this.body ? null : await (this.body.points ?? this.body.loading.get("points"));
      const ways = body ? [body.surfaces[0].way, ...this.#ways] : this.#ways;
      for (const [number, mesh] of entry.meshes.entries()) {
        const first = matches.length ? [matches[0].way] : [];
        const found = await run("match", surfaces[number].map(({ positions }) => positions), columns.position, mesh, [...first, ...ways]);
        if (!found) throw new DigiFitError(`${unlike}: "${mesh.node}" has other vertices`);
        matches.push(...found.points.map((points) => ({ ...found, points })));
      }
    }
    const { rigid, gap, firmness = 0, risingKeys } = entry, { position: rest, ...others } = columns;
    const own = surfaces.flat().map(({ positions, arrays }, number) => ({ positions, arrays, ...matches[number] }));
    return lasting({ ...others, rest, count: rest.length / 3, role, rigid, gap, firmness, risingKeys, surfaces: own });
  }

  /** Yields the jobs for what is not cached. Adds the outfit's piece to pieces, then one for each raised hair. */
  *#steps({ layers, settings }, pieces) {
    const { constants } = this.source.manifest, map = settings.classic ? "normalMap" : "drape";
    const data = layers.map(({ item }) => ({ points: item.points, mask: item.mask, [map]: item[map] }));
    const built = (results, from) => results.map(({ result, shapes }, number) => {
      const { item, surfaces } = layers[from + number];
      return { item, result, shapes: shapes.map((shape, part) => surfaces[part].build?.(shape) ?? shape) };
    });
    const key = JSON.stringify([layers.slice(1).map(({ item }) => item.entry.name), settings]);
    pieces.push(this.#outfits.take(key) ?? this.#outfits.keep(key, built(yield ["dress", data, settings, constants], 0)));
    for (const [place, { lift }] of layers.entries()) {
      const own = `${key} ${place} ${lift}`, job = ["lift", data.slice(place), pieces[0].layers[place].result, lift, settings, constants];
      if (lift) pieces.push(this.#raised.take(own) ?? this.#raised.keep(own, built(yield job, place)));
    }
  }

  /** The pieces for { layers: [{ item, surfaces, lift }], settings }, whose data is loaded. */
  now(request) {
    const pieces = [], steps = this.#steps(request, pieces);
    for (let step = steps.next(); !step.done;) step = steps.next(runHere(...step.value));
    return pieces;
  }

  /** The same from the worker, one request at a time. It stops short once isWanted() is false. */
  later(request, isWanted) {
    const work = this.#queue.then(async () => {
      const pieces = [], steps = this.#steps(request, pieces);
      try {
        for (let step = steps.next(); !step.done && isWanted();) step = steps.next(await this.runThere(...step.value));
      } catch (error) {
        for (const piece of pieces) piece.release();
        throw error;
      }
      return pieces;
    });
    this.#queue = work.catch(() => {});
    return work;
  }
}
