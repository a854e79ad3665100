// SPDX-License-Identifier: MIT
import type { AnimationClip, Material, Mesh, Object3D } from "three";
import type { BaseWardrobe, Read, Surface } from "./digifit-core.js";

export { DigiFitError } from "./digifit-core.js";
export type { GarmentEntry, Key, Manifest, Settings } from "./digifit-core.js";

/** `import * as tsl from "three/tsl"`, for the shader route on WebGPURenderer. */
export type Tsl = { attribute: (...names: never[]) => unknown };

export interface Options {
  /** "geometry", the default, cuts hidden parts away. "shader" discards their pixels. */
  route?: "geometry" | "shader";
  tsl?: Tsl;
  /** Gives the package's files, in place of fetch. */
  read?: Read;
  /** Put the first outfit on in the worker. */
  background?: boolean;
}

export interface Wardrobe extends BaseWardrobe<Omit<Surface, "reshape"> & { mesh: Mesh }> {
  readonly scene: Object3D;
  readonly animations: AnimationClip[];
  /** Moves loose garments' helper bones in each frame, within reach metres of the camera. */
  readonly helpers: { enabled: boolean; reach: number; update(): void };
  clone(): Wardrobe;
}

export const Wardrobe: {
  load(url: string | URL, loader?: { loadAsync(url: string): Promise<unknown> }, options?: Options): Promise<Wardrobe>;
  prototype: Wardrobe;
};

export function addClip<M extends Material>(material: M, tsl?: Tsl): M;
