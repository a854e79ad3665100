// DigiFit for three.js, on WebGLRenderer and WebGPURenderer. SPDX-License-Identifier: MIT
import { BufferAttribute, BufferGeometry, MeshDepthMaterial, MeshDistanceMaterial, RGBADepthPacking } from "three";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";
import { BaseWardrobe, Cut, DigiFitError, Package } from "./digifit-core.js";

const clipping = new WeakSet();

/**
 * For the shader route: make a material discard pixels whose digifitClip attribute is positive.
 * WebGPURenderer needs tsl, which is `import * as tsl from "three/tsl"`.
 */
export function addClip(material, tsl) {
  if (clipping.has(material)) return material;
  clipping.add(material);
  material.needsUpdate = true;
  if (tsl?.attribute) {
    const seen = tsl.attribute("digifitClip", "float").lessThanEqual(0);
    material.maskNode = material.maskNode ? seen.and(material.maskNode) : seen;
    return material;
  }
  const { onBeforeCompile, customProgramCacheKey } = material;
  // The default key is the text of onBeforeCompile, which from here on is the same for all.
  material.customProgramCacheKey = () => `digifit ${onBeforeCompile} ${customProgramCacheKey.call(material)}`;
  material.onBeforeCompile = (shader, renderer) => {
    onBeforeCompile.call(material, shader, renderer);
    const open = /void main\(\)\s*\{/;
    shader.vertexShader = shader.vertexShader.replace(
      open, "attribute float digifitClip; varying float vDigifitClip; $& vDigifitClip = digifitClip;");
    shader.fragmentShader = shader.fragmentShader.replace(
      open, "varying float vDigifitClip; $& if (vDigifitClip > 0.0) discard;");
  };
  return material;
}

/** An attribute's values as one plain array, however they are interleaved or quantised. */
function valuesOf(attribute) {
  const { array, count, itemSize, normalized } = attribute;
  if (!attribute.isInterleavedBufferAttribute && !normalized) return array;
  const values = new (normalized ? Float32Array : array.constructor)(count * itemSize);
  for (let i = 0; i < values.length; i++) values[i] = attribute.getComponent(Math.floor(i / itemSize), i % itemSize);
  return values;
}

/** One Mesh. The loader's geometry is never changed: each outfit gets a new one. */
class Surface {
  #whole;
  #cuts;
  #values = new Map();

  constructor(mesh, cuts) {
    // The loader makes a node with several materials a group of meshes, and only nodes get userData.name.
    const node = mesh.userData.name === undefined && mesh.parent?.userData.name !== undefined ? mesh.parent : mesh;
    this.mesh = mesh;
    this.node = node.userData.name ?? node.name;
    this.layer = mesh.userData.digifit_layer ?? mesh.parent?.userData.digifit_layer;
    this.rest = mesh.geometry.attributes.position;
    this.#whole = mesh.geometry;
    this.#cuts = cuts;
  }

  #read(attribute) {
    if (!this.#values.has(attribute)) this.#values.set(attribute, valuesOf(attribute));
    return this.#values.get(attribute);
  }

  attribute = (name) => this.#whole.attributes[name] && this.#read(this.#whole.attributes[name]);

  get positions() {
    return this.attribute("position");
  }

  show(visible) {
    this.mesh.visible = visible;
  }

  reshape(positions, clip, morphs) {
    const whole = this.#whole, geometry = new BufferGeometry(), cut = new Cut(this.#cuts ? clip : new Float32Array(clip.length));
    const indices = whole.index ? this.#read(whole.index) : Uint32Array.from(clip, (_, i) => i);
    const ranges = whole.groups.length ? whole.groups : [{ start: 0, count: indices.length }];
    const kept = ranges.map(({ start, count }) => cut.triangles(indices.subarray(start, start + count)));
    const joined = new Uint32Array(kept.reduce((sum, part) => sum + part.length, 0) || 3); // WebGPU binds no empty buffer
    kept.reduce((start, part, number) => {
      joined.set(part, start);
      if (whole.groups.length) geometry.addGroup(start, part.length, ranges[number].materialIndex);
      return start + part.length;
    }, 0);
    geometry.setIndex(new BufferAttribute(joined, 1));

    const set = (name, values, itemSize) => geometry.setAttribute(name, new BufferAttribute(values, itemSize));
    for (const [name, attribute] of Object.entries(whole.attributes)) {
      if (!/^(position$|skin|_digifit_)/.test(name)) set(name, cut.extend(this.#read(attribute)), attribute.itemSize);
    }
    set("position", cut.extend(positions), 3);
    set("digifitClip", cut.extend(clip).fill(0, clip.length), 1);
    if (whole.attributes.skinIndex) {
      const [joints, weights] = cut.skin(this.attribute("skinIndex"), this.attribute("skinWeight"));
      set("skinIndex", joints, 4);
      set("skinWeight", weights, 4);
    }
    for (const [name, targets] of Object.entries(whole.morphAttributes)) {
      geometry.morphAttributes[name] = targets.map((target) =>
        Object.assign(new BufferAttribute(cut.extend(this.#read(target)), target.itemSize), { name: target.name }));
    }
    for (const [name, moves] of morphs) {
      const target = geometry.morphAttributes.position?.[this.mesh.morphTargetDictionary[name]];
      if (target) cut.extend(moves).forEach((move, i) => (target.array[i] += move));
    }
    Object.assign(geometry, { name: whole.name, userData: whole.userData, morphTargetsRelative: whole.morphTargetsRelative });
    if (this.mesh.geometry !== whole) this.mesh.geometry.dispose();
    this.mesh.geometry = geometry;
  }
}

export class Wardrobe extends BaseWardrobe {
  /**
   * url is that of a package's wardrobe.json. Add `.scene` to your own.
   * options: route ("geometry" or "shader"), tsl (see addClip), and read (see Package.open).
   */
  static async load(url, loader = new GLTFLoader(), options = {}) {
    const source = await Package.open(url, options.read);
    const { model } = source.manifest;
    let loaded;
    if (options.read) {
      loaded = await source.file(model, (buffer) => loader.parseAsync?.(buffer, "") ?? loader.parse(buffer, ""));
    } else {
      loaded = await loader.loadAsync(new URL(model, new URL(url, globalThis.location?.href)).href).catch((error) => {
        throw new DigiFitError(`${model} cannot be loaded (${error.message})`, error);
      });
    }
    return new Wardrobe(source, loaded, options).start();
  }

  constructor(source, model, { route = "geometry", tsl } = {}) {
    if (route !== "geometry" && route !== "shader") throw new DigiFitError(`there is no route "${route}"`);
    const scene = model.scene ?? model, surfaces = [];
    scene.traverse((mesh) => mesh.isMesh && surfaces.push(new Surface(mesh, route === "geometry")));
    super(source, surfaces);
    Object.assign(this, { scene, animations: model.animations });
    // three.js finds a skinned mesh's bounds once, in whatever pose it then has.
    for (const { mesh } of surfaces) if (mesh.isSkinnedMesh) mesh.frustumCulled = false;
    if (route === "geometry") return;
    const shadows = tsl ? {} : {
      customDepthMaterial: addClip(new MeshDepthMaterial({ depthPacking: RGBADepthPacking })),
      customDistanceMaterial: addClip(new MeshDistanceMaterial()),
    };
    const fitted = [this.body, ...this.garments].flatMap(({ meshes }) => meshes);
    for (const { mesh } of fitted) {
      for (const material of [mesh.material].flat()) addClip(material, tsl);
      Object.assign(mesh, shadows);
    }
    // Eyes and the like may share a material that now reads the attribute.
    for (const surface of surfaces.filter((other) => !fitted.includes(other))) {
      surface.mesh.geometry.setAttribute("digifitClip", new BufferAttribute(new Float32Array(surface.rest.count), 1));
    }
  }
}

export { DigiFitError };
