// DigiFit for three.js, on WebGLRenderer and WebGPURenderer. SPDX-License-Identifier: MIT
import { Bone, BufferAttribute, BufferGeometry, MeshDepthMaterial, MeshDistanceMaterial, RGBADepthPacking } from "three";
import { Box3, Skeleton, Sphere, Vector3 } from "three";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";
import { clone } from "three/addons/utils/SkeletonUtils.js";
import { BaseWardrobe, DigiFitError, Package } from "./digifit-core.js";
import { Heels } from "./heels.js";
import { Helpers } from "./helpers.js";
import { UNSEEN } from "./levels.js";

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

const wholes = new WeakMap(); // from a fitted geometry to the loader's
const ranges = new WeakMap(); // by fitted geometry: its levels of detail
const mapValues = (object, change) => Object.fromEntries(Object.entries(object).map(([name, value]) => [name, change(value, name)]));

/** The loader makes a node with several materials a group of meshes, and only nodes get userData.name. */
function nodeName(mesh) {
  const node = mesh.userData.name === undefined && mesh.parent?.userData.name !== undefined ? mesh.parent : mesh;
  return node.userData.name ?? node.name;
}

/** One Mesh. The loader's geometry is never changed: each outfit has its own, which characters share. */
class Surface {
  #cuts;

  constructor(mesh, cuts) {
    this.mesh = mesh;
    this.node = nodeName(mesh);
    this.layer = mesh.userData.digifit_layer ?? mesh.parent?.userData.digifit_layer;
    this.garment = mesh.userData.digifitGarment;
    this.whole = wholes.get(mesh.geometry) ?? mesh.geometry;
    this.rest = this.whole.attributes.position;
    this.#cuts = cuts;
  }

  attribute = (name) => this.whole.attributes[name] && valuesOf(this.whole.attributes[name]);

  get positions() {
    return this.attribute("position");
  }

  get arrays() {
    const { index, groups, attributes, morphAttributes } = this.whole;
    const names = Object.keys(attributes).filter((name) => !/^(position$|_?digifit)/.test(name));
    return {
      cuts: this.#cuts, groups, indices: index && valuesOf(index), targetNumbers: { ...this.mesh.morphTargetDictionary },
      attributes: Object.fromEntries(names.map((name) => [name, this.attribute(name)])),
      targets: mapValues(morphAttributes, (targets) => targets.map(valuesOf)),
    };
  }

  build({ indices, groups, levels, attributes, targets }) {
    const { whole } = this, { name, userData, morphTargetsRelative } = whole;
    const like = (values, old) => Object.assign(new BufferAttribute(values, old?.itemSize ?? 1), { name: old?.name ?? "" });
    const geometry = Object.assign(new BufferGeometry(), { name, userData, morphTargetsRelative, groups });
    geometry.setIndex(new BufferAttribute(indices, 1));
    geometry.attributes = mapValues(attributes, (values, kind) => like(values, whole.attributes[kind]));
    geometry.morphAttributes = mapValues(targets, (own, kind) => own.map((values, i) => like(values, whole.morphAttributes[kind][i])));
    geometry.setDrawRange(0, levels[0].count);
    ranges.set(geometry, levels);
    wholes.set(geometry, whole);
    return geometry;
  }

  use(geometry) {
    this.mesh.geometry = geometry ?? this.whole;
  }

  show(visible) {
    this.mesh.visible = visible;
  }

  setSlider(name, value) {
    const number = this.mesh.morphTargetDictionary?.[name];
    if (number !== undefined) this.mesh.morphTargetInfluences[number] = value;
    return number !== undefined;
  }
}

const STRETCH = 1.5; // how much further a pose may take a vertex from the body's middle
const middles = new WeakMap(); // by the body's geometry: the vertex that is nearest to its middle

/** three.js finds a skinned mesh's bounds once, in whatever pose it then has. These follow the body's middle. */
function followWithBounds({ mesh, whole }, body) {
  const place = new Vector3(), boxOf = (geometry) => geometry.boundingBox ?? new Box3().setFromBufferAttribute(geometry.attributes.position);
  if (!middles.has(body.whole)) {
    const middle = boxOf(body.whole).getCenter(new Vector3()), away = (i) => place.fromBufferAttribute(body.rest, i).distanceToSquared(middle);
    let best = 0;
    for (let i = 1; i < body.rest.count; i++) if (away(i) < away(best)) best = i;
    middles.set(body.whole, best);
  }
  const vertex = middles.get(body.whole), { center, radius } = boxOf(whole).clone().union(boxOf(body.whole)).getBoundingSphere(new Sphere());
  const sphere = new Sphere(new Vector3(), STRETCH * (radius + center.distanceTo(place.fromBufferAttribute(body.rest, vertex))));
  function get() {
    mesh.worldToLocal(body.mesh.localToWorld(body.mesh.getVertexPosition(vertex, sphere.center)));
    return sphere;
  }
  Object.defineProperty(mesh, "boundingSphere", { get, set() {}, configurable: true });
}

const seenAt = new Vector3();

/** Draws the coarsest level that looks the same. Characters share a geometry, so its range is put back after each draw. */
function drawByDistance(mesh) {
  function choose(camera, geometry) {
    const levels = ranges.get(geometry);
    if (!levels) return;
    const { center, radius } = mesh.boundingSphere ?? geometry.boundingSphere ?? { center: seenAt.set(0, 0, 0), radius: Infinity };
    const scale = mesh.matrixWorld.getMaxScaleOnAxis(), lens = camera.projectionMatrix.elements;
    const depth = -seenAt.copy(center).applyMatrix4(mesh.matrixWorld).applyMatrix4(camera.matrixWorldInverse).z - radius * scale;
    const screen = (2 * (lens[11] ? depth : 1)) / Math.abs(lens[5]) * (camera.view?.enabled ? camera.view.fullHeight / camera.view.height : 1);
    const { start, count } = levels.findLast(({ reach }) => reach * scale < UNSEEN * screen) ?? levels[0];
    geometry.setDrawRange(start, count);
  }
  const restore = (geometry) => ranges.has(geometry) && geometry.setDrawRange(0, ranges.get(geometry)[0].count);
  mesh.onBeforeRender = (_renderer, _scene, camera, geometry) => choose(camera, geometry);
  mesh.onBeforeShadow = (_renderer, _object, camera, _shadowCamera, geometry) => choose(camera, geometry);
  mesh.onAfterRender = mesh.onAfterShadow = () => restore(mesh.geometry);
}

/** The model's animations know nothing of an added garment's morph targets, so these read the body's. */
function followMorphs(mesh, body) {
  for (const [name, number] of Object.entries(mesh.morphTargetDictionary ?? {})) {
    const theirs = body.morphTargetDictionary?.[name];
    if (theirs !== undefined) Object.defineProperty(mesh.morphTargetInfluences, number, { get: () => body.morphTargetInfluences[theirs], set() {} });
  }
}

/** Copies of a garment's meshes in a character's scene, on its bones. It gets the bones that it lacks. */
function graft(model, scene, garment) {
  const bones = new Map(), meshes = [];
  scene.traverse((bone) => bone.isBone && !bones.has(bone.name) && bones.set(bone.name, bone));
  const rig = bones.values().next().value?.parent ?? scene;
  function own(bone) {
    if (!bones.has(bone.name)) {
      bones.set(bone.name, new Bone().copy(bone, false));
      (bone.parent.isBone ? own(bone.parent) : rig).add(bones.get(bone.name));
    }
    return bones.get(bone.name);
  }
  model.updateMatrixWorld(true);
  model.traverse((original) => {
    if (!original.isMesh) return;
    const mesh = original.clone(false), { skeleton } = original;
    mesh.userData = { ...mesh.userData, name: nodeName(original), digifitGarment: garment };
    model.matrixWorld.clone().invert().multiply(original.matrixWorld).decompose(mesh.position, mesh.quaternion, mesh.scale);
    if (skeleton) mesh.bind(new Skeleton(skeleton.bones.map(own), skeleton.boneInverses), original.bindMatrix);
    meshes.push(mesh);
  });
  scene.add(...meshes);
  return meshes;
}

const openPackages = new Map(); // weak references, so that a package that is loaded again is not read again
const garmentModels = new WeakMap(); // by their bytes
const parsed = async (loader, buffer) => loader.parseAsync?.(buffer, "") ?? loader.parse(buffer, "");
const clones = new WeakMap(); // by the body's geometry: how many characters have that model

export class Wardrobe extends BaseWardrobe {
  #source;
  #options;
  #surfaces = [];

  /**
   * url is that of a package's wardrobe.json. Add `.scene` to your own.
   * options: route ("geometry" or "shader"), tsl (see addClip), read (see Package.open), and background.
   */
  static async load(url, loader = new GLTFLoader(), options = {}) {
    const opened = await Package.open(url, options.read), { model } = opened.manifest;
    const key = JSON.stringify([String(url), opened.manifest, options.route, loader.constructor.name]);
    const source = openPackages.get(key)?.deref() ?? opened;
    openPackages.set(key, new WeakRef(source));
    let loaded;
    if (options.read) {
      loaded = await source.file(model, (buffer) => parsed(loader, buffer));
    } else {
      loaded = await loader.loadAsync(new URL(model, new URL(url, globalThis.location?.href)).href).catch((error) => {
        throw new DigiFitError(`${model} cannot be loaded (${error.message})`, error);
      });
    }
    const wardrobe = new Wardrobe(source, loaded, { ...options, loader });
    return wardrobe.start(options).catch((error) => {
      wardrobe.dispose();
      throw error;
    });
  }

  constructor(source, model, options = {}) {
    const { route = "geometry", loader = new GLTFLoader() } = options, scene = model.scene ?? model, surfaces = [];
    if (route !== "geometry" && route !== "shader") throw new DigiFitError(`there is no route "${route}"`);
    scene.traverse((mesh) => mesh.isMesh && surfaces.push(new Surface(mesh, route === "geometry")));
    const addModel = async (bytes, garment) => {
      if (!garmentModels.has(bytes)) garmentModels.set(bytes, parsed(loader, bytes));
      const own = await garmentModels.get(bytes), { castShadow, receiveShadow } = this.body.meshes[0].mesh;
      const meshes = graft(own.scene ?? own, scene, garment).map((mesh) => Object.assign(mesh, { castShadow, receiveShadow }));
      return this.#adopt(meshes.map((mesh) => new Surface(mesh, route === "geometry")));
    };
    const helpers = new Helpers(scene), heels = new Heels(scene);
    super(source, surfaces, { addModel, dressed: (worn) => [heels, helpers].forEach((each) => each.dress(worn)) });
    [this.#source, this.#options] = [source, { ...options, route, loader }];
    Object.assign(this, { scene, helpers, animations: model.animations });
    this.#adopt(surfaces);
    clones.set(this.body.meshes[0].whole, (clones.get(this.body.meshes[0].whole) ?? 0) + 1);
  }

  #adopt(surfaces) {
    const { route, tsl } = this.#options, [body] = this.body.meshes;
    for (const surface of surfaces) {
      const { mesh, whole } = surface;
      drawByDistance(mesh);
      if (mesh.isSkinnedMesh) followWithBounds(surface, body);
      if (surface.garment !== undefined) followMorphs(mesh, body.mesh);
      if (route === "geometry") continue;
      // Eyes and the like are never clipped, but may share a material with what is.
      if (!whole.attributes.digifitClip) whole.setAttribute("digifitClip", new BufferAttribute(new Float32Array(surface.rest.count), 1));
      for (const material of [mesh.material].flat()) addClip(material, tsl);
      if (tsl) continue;
      // Each mesh has its own, because three.js copies the alpha map to them and does not look for a change.
      mesh.customDepthMaterial = addClip(new MeshDepthMaterial({ depthPacking: RGBADepthPacking }));
      mesh.customDistanceMaterial = addClip(new MeshDistanceMaterial());
    }
    this.#surfaces.push(...surfaces);
    return surfaces;
  }

  /** Another character in the same outfit, with the same materials, and with its own bones and sliders. */
  clone() {
    const twin = new Wardrobe(this.#source, { scene: clone(this.scene), animations: this.animations }, this.#options);
    Object.assign(twin.settings, this.settings);
    Object.assign(twin.helpers, this.helpers);
    this.garments.forEach(({ lift }, number) => (twin.garments[number].lift = lift));
    twin.wear(this.worn.map(({ name }) => name));
    return twin;
  }

  /** Takes it out of its scene. The last of a model's clones also frees that model's buffers and textures. */
  dispose() {
    if (!this.#surfaces.length) return;
    super.dispose();
    this.scene.removeFromParent();
    const { whole: body } = this.body.meshes[0], isLast = clones.set(body, clones.get(body) - 1).get(body) === 0;
    for (const { mesh, whole } of this.#surfaces.splice(0)) {
      const materials = [mesh.material].flat(), textures = materials.flatMap(Object.values).filter((value) => value?.isTexture);
      const own = [mesh.skeleton, mesh.customDepthMaterial, mesh.customDistanceMaterial];
      for (const resource of isLast ? [...own, whole, ...materials, ...textures] : own) resource?.dispose();
    }
  }
}

export { DigiFitError };
