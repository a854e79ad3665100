// SPDX-License-Identifier: MIT
export type Vector = [number, number, number];
/** A garment's name or id. */
export type Key = string | number;
export type Read = (path: string) => Promise<ArrayBuffer>;
type Values = ArrayLike<number>;

export interface Settings {
  method: "ADAPTIVE" | "CLASSIC";
  /** Metres. */
  gap: number;
  margin: number;
  shrink: boolean;
  clip: boolean;
}

export interface LayerEntry {
  id: number;
  name: string;
  objects: string[];
}

export interface GarmentEntry extends LayerEntry {
  category: string;
  /** Whether equip takes off the others of its category. */
  exclusive: boolean;
  /** Whether it is in the first outfit. */
  worn: boolean;
  covers: boolean;
  rigid: boolean;
  firmness?: number;
  gap: number;
  hair: { hairline: Vector | null } | null;
  /** Only on a heeled shoe: the degrees by which it tips the feet, and the metres by which it raises the character. */
  heel?: { angle: number; height: number; rise: Vector; feet: { bone: string; axis: Vector }[]; roots: string[] };
}

export interface Manifest {
  version: number;
  model: string;
  settings: Pick<Settings, "method" | "gap" | "margin">;
  body: LayerEntry & { hairline: { object: string; indices: number[]; mean: Vector } | null };
  garments: GarmentEntry[];
  outfits: Record<string, number[]>;
}

/** A part of the model with one vertex buffer, as an engine's binding shows it to the wardrobe. */
export interface Surface {
  /** The name of the model's node that it is, or is a part of. */
  node: string;
  /** As imported: x, y and z of each vertex. */
  positions: Values;
  show(visible: boolean): void;
  /** clip is positive at each hidden vertex. morphs holds moves to add to the morph targets of those names. */
  reshape(positions: Float32Array, clip: Float32Array, morphs: Map<string, Float32Array>): void;
  /** Sets a morph target's weight, and says whether it has one of that name. */
  setSlider?(name: string, value: number): boolean;
}

export interface BaseOptions<S> {
  /** Whether the engine's importer changes the handedness of vertex positions. */
  mirrored?: boolean;
  /** Imports the model of a garment's own file, puts its meshes on the character's bones, and gives their surfaces. */
  addModel?(model: ArrayBuffer, garment: string): Promise<S[]>;
  /** Called after each change of garments. */
  dressed?(worn: GarmentEntry[]): void;
}

export class DigiFitError extends Error {}

export class Package {
  static open(url: string | URL, read?: Read): Promise<Package>;
  manifest: Manifest;
  file(path: string): Promise<ArrayBuffer>;
}

export class Cut {
  constructor(clip: Values);
  triangles(indices: Values): Uint32Array;
  extend<T extends Values>(values: T): T extends number[] ? Float32Array : T;
  skin(joints: Values, weights: Values): [Values, Values];
}

/** Characters that are given the same Package share its data and their fits. */
export class BaseWardrobe<S extends Omit<Surface, "reshape"> = Surface> {
  constructor(source: Package, surfaces: S[], options?: BaseOptions<S>);
  readonly manifest: Manifest;
  readonly body: Manifest["body"] & { meshes: S[] };
  readonly garments: (GarmentEntry & { meshes: S[]; lift: number })[];
  /** What is on, innermost first. */
  readonly worn: this["garments"];
  /** Call update() after changing them. */
  settings: Settings;
  start(options?: { background?: boolean }): Promise<this>;
  /** Takes effect at once if the garments' data is loaded, and otherwise when the promise resolves. */
  wear(keys: readonly Key[]): Promise<void>;
  wearOutfit(name: string): Promise<void>;
  setHairOffset(key: Key, metres: number): Promise<void>;
  setHairline(mean: Readonly<Vector>): Promise<void>;
  preload(keys?: readonly Key[]): Promise<void>;
  update(): Promise<void>;
  equip(key: Key): Promise<void>;
  unequip(key: Key): Promise<void>;
  /** These work in a worker. They give false if a later change has taken their place. */
  wearAsync(keys: readonly Key[]): Promise<boolean>;
  equipAsync(key: Key): Promise<boolean>;
  unequipAsync(key: Key): Promise<boolean>;
  updateAsync(): Promise<boolean>;
  setSlider(name: string, value: number): void;
  addGarment(file: string | URL | ArrayBuffer | ArrayBufferView): Promise<this["garments"][number]>;
  picture(key: Key): Promise<Blob | null>;
  dispose(): void;
}
