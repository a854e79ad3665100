// DigiFit runtime for three.js. SPDX-License-Identifier: GPL-3.0-or-later
// The fit is computed once per outfit change, in rest space; skinning and morphs then run as usual.
import { BufferAttribute, MeshDepthMaterial, RGBADepthPacking } from "three";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";

const VERSION = 1;
const UNCLIPPED = -1;
const saturate = (x) => Math.min(Math.max(x, 0), 1);
const decode = (x, [low, high]) => low + x * (high - low);

async function get(url) {
  const response = await fetch(url);
  if (!response.ok) throw new Error(`DigiFit: ${url} cannot be loaded (${response.status})`);
  return response;
}

/** A function (u, v) => [r, g, b] that samples the image bilinearly. */
async function loadMap(url) {
  const bitmap = await createImageBitmap(await (await get(url)).blob(), { colorSpaceConversion: "none" });
  const { width, height } = bitmap;
  const context = new OffscreenCanvas(width, height).getContext("2d");
  context.drawImage(bitmap, 0, 0);
  const { data } = context.getImageData(0, 0, width, height);
  return (u, v) => {
    const x = Math.min(Math.max(u * width - 0.5, 0), width - 1);
    const y = Math.min(Math.max(v * height - 0.5, 0), height - 1);
    const [s, t, at] = [x % 1, y % 1, 4 * (Math.floor(y) * width + Math.floor(x))];
    const [right, below] = [s ? 4 : 0, t ? 4 * width : 0];
    const row = (i) => data[i] * (1 - s) + data[i + right] * s;
    return [0, 1, 2].map((c) => (row(at + c) * (1 - t) + row(at + below + c) * t) / 255);
  };
}

/** Make a material discard pixels whose digifitClip attribute is positive. */
export function addClip(material) {
  const before = material.onBeforeCompile;
  material.onBeforeCompile = (shader, renderer) => {
    before.call(material, shader, renderer);
    const open = /void main\(\)\s*\{/;
    shader.vertexShader = shader.vertexShader.replace(
      open, "attribute float digifitClip; varying float vDigifitClip; $& vDigifitClip = digifitClip;");
    shader.fragmentShader = shader.fragmentShader.replace(
      open, "varying float vDigifitClip; $& if (vDigifitClip > 0.0) discard;");
  };
  return material;
}

export class Wardrobe {
  /** url is that of a package's wardrobe.json. Add `.scene` to your own. */
  static async load(url, loader = new GLTFLoader()) {
    const base = new URL(url, location.href);
    const beside = (path) => new URL(path, base).href;
    const manifest = await (await get(base)).json();
    if (manifest.format !== "digifit-wardrobe") throw new Error(`DigiFit: ${url} is not a wardrobe manifest`);
    if (manifest.version > VERSION) throw new Error(`DigiFit: ${url} is version ${manifest.version}; this runtime reads up to ${VERSION}`);
    const [gltf, ...layers] = await Promise.all([
      loader.loadAsync(beside(manifest.model)),
      ...[manifest.body, ...manifest.garments].map(async (entry) => ({
        ...entry,
        meshes: [],
        probes: new Float32Array(entry.probes ? await (await get(beside(entry.probes))).arrayBuffer() : 0),
        mask: entry.mask && (await loadMap(beside(entry.mask))),
        normalMap: entry.normalMap && (await loadMap(beside(entry.normalMap))),
      })),
    ]);
    return new Wardrobe(manifest, gltf, layers);
  }

  constructor(manifest, gltf, layers) {
    Object.assign(this, { manifest, scene: gltf.scene, animations: gltf.animations });
    [this.body, ...this.garments] = layers;
    /** method, gap, margin, shrink and clip. Call update() after changing them. */
    this.settings = { ...manifest.settings, shrink: true, clip: true };
    const clipping = new Map();
    const shadow = addClip(new MeshDepthMaterial({ depthPacking: RGBADepthPacking }));
    this.scene.traverse((mesh) => {
      if (!mesh.isMesh) return;
      const id = mesh.userData.digifit_layer ?? mesh.parent.userData.digifit_layer;
      const layer = layers.find((candidate) => candidate.id === id);
      if (!layer) return;
      const geometry = (mesh.geometry = mesh.geometry.clone());
      geometry.setAttribute("digifitClip", new BufferAttribute(new Float32Array(geometry.attributes.position.count), 1));
      if (!clipping.has(mesh.material)) clipping.set(mesh.material, addClip(mesh.material));
      mesh.customDepthMaterial = shadow;
      layer.meshes.push({ mesh, rest: geometry.attributes.position.clone() });
    });
    this.wear(this.garments.filter((garment) => garment.worn).map((garment) => garment.id));
  }

  #find(key) {
    const garment = this.garments.find(({ id, name }) => id === key || name === key);
    if (!garment) throw new Error(`DigiFit: there is no garment "${key}"`);
    return garment;
  }

  /** Put on these garments (names or ids), innermost first, and hide the others. */
  wear(keys) {
    this.worn = keys.map((key) => this.#find(key));
    this.update();
  }

  /** Move one hair up (positive) or down, before skinning. */
  setHairOffset(key, offset) {
    this.#find(key).lift = offset;
    this.update();
  }

  /** Put all hair on a hairline whose mean is [x, y, z], by the signed change in its height. */
  setHairline(mean) {
    for (const garment of this.garments) {
      if (garment.hair?.hairline) garment.lift = mean[1] - garment.hair.hairline[1];
    }
    this.update();
  }

  update() {
    for (const garment of this.garments) {
      for (const { mesh } of garment.meshes) mesh.visible = this.worn.includes(garment);
    }
    [this.body, ...this.worn].forEach((layer, place) => {
      this.#fit(layer, this.worn.slice(place).filter((garment) => garment.mask));
    });
  }

  /** Adaptive, at one point: how deep it must go, how far out of sight it is, and its layer count. */
  #demand(over, u, v, height) {
    const k = this.manifest.constants;
    const top = k.ceilingRange[1];
    let [layers, spacing, hidden, room] = [0, 0, k.clipRange[0], top];
    for (const garment of over) {
      const [r, g, b] = garment.mask(u, v);
      const gap = (this.settings.gap + garment.gap + spacing) * Math.min((1 - b) * k.gapFade, 1);
      room = Math.min(room, decode(b, k.ceilingRange) - gap);
      hidden = Math.max(hidden, decode(g, k.clipRange));
      layers += Math.min(2 * r, 1);
      spacing += Math.min(2 * r, 1) * (k.layerSpacing + garment.sag);
    }
    return { depth: Math.max(Math.min(height, top) - room, 0) * (1 - k.keptExcess), hidden, layers };
  }

  /** Adaptive, for a whole layer: a function from a vertex to its move along the frame, and its clip. */
  #adaptive(layer, over) {
    const k = this.manifest.constants;
    const points = [];
    for (const { mesh } of layer.meshes) {
      const { _digifit_point: point, _digifit_uv: uv, _digifit_height: height } = mesh.geometry.attributes;
      for (let i = 0; i < point.count; i++) {
        points[point.getX(i)] ??= { ...this.#demand(over, uv.getX(i), uv.getY(i), height.getX(i)), extra: 0 };
      }
    }
    for (let at = 0; at < layer.probes.length; at += 9) {
      const row = layer.probes.subarray(at, at + 9);
      const corners = [0, 1, 2].map((c) => ({ point: points[row[c]], weight: row[3 + c] }));
      if (corners.some(({ point }) => !point)) continue;
      const sum = (term) => corners.reduce((total, corner) => total + term(corner), 0);
      const lack = this.#demand(over, row[6], row[7], row[8]).depth - sum((c) => c.weight * c.point.depth);
      const squares = sum((c) => c.weight ** 2);
      for (const { point, weight } of corners) point.extra = Math.max(point.extra, (lack * weight) / squares);
    }
    return (attributes, i) => {
      const { depth, extra, hidden, layers } = points[attributes._digifit_point.getX(i)];
      let total = depth + extra;
      if (layer === this.body) {
        total += Math.min(total, k.skinSink * saturate(Math.max(layers - 1, hidden / k.sinkRamp)));
      } else if (!layer.covers) {
        total = Math.min(total, Math.max(hidden, 0) + Math.max(attributes._digifit_height.getX(i) - k.hairClearance, 0));
      }
      return { move: [0, 0, -total], clip: hidden - this.settings.margin };
    };
  }

  #classic(over) {
    const k = this.manifest.constants;
    return ({ _digifit_uv: uv }, i) => {
      const move = [0, 0, 0];
      let coverage = 0;
      for (const garment of over) {
        const [m] = garment.mask(uv.getX(i), uv.getY(i));
        garment.normalMap(uv.getX(i), uv.getY(i)).forEach((c2, axis) => (move[axis] -= (c2 * 2 - 1) * m * k.classicDepth));
        coverage = Math.max(coverage, m);
      }
      return { move, clip: coverage - k.classicThreshold };
    };
  }

  #fit(layer, over) {
    const { method, shrink, clip } = this.settings;
    const reach = this.manifest.constants.paintReach;
    const active = over.length && layer.meshes.every(({ mesh }) => mesh.geometry.attributes._digifit_uv);
    const solve = active && (method === "CLASSIC" ? this.#classic(over) : this.#adaptive(layer, over));
    for (const { mesh, rest } of layer.meshes) {
      const { attributes } = mesh.geometry;
      const frame = [attributes._digifit_tangent, attributes._digifit_bitangent, attributes._digifit_normal];
      for (let i = 0; i < rest.count; i++) {
        const position = [rest.getX(i), rest.getY(i) + (layer.lift ?? 0), rest.getZ(i)];
        let hidden = UNCLIPPED;
        if (solve) {
          const found = solve(attributes, i);
          const [keep, hide] = [attributes._digifit_paint.getX(i), attributes._digifit_paint.getY(i)];
          if (clip) hidden = (found.clip + hide * (reach - found.clip)) * (1 - keep) - keep * reach;
          if (shrink && !layer.rigid) {
            frame.forEach((axis, a) => {
              for (let c = 0; c < 3; c++) position[c] += axis.getComponent(i, c) * found.move[a] * (1 - keep);
            });
          }
        }
        attributes.position.setXYZ(i, ...position);
        attributes.digifitClip.setX(i, hidden);
      }
      attributes.position.needsUpdate = attributes.digifitClip.needsUpdate = true;
    }
  }
}
