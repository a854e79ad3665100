// Moves loose garments' helper bones out of capsules on the limbs, in each frame. SPDX-License-Identifier: MIT
// It must give what engine/capsules.py gives.
import { Matrix4, Vector3 } from "three";

const CAPSULE_CLEARANCE = 0.018, DRAPE = 0.08, SLIDE = 0.5, MOST_SHIFT = 0.1, HOLD_FADE = 0.2;
const KEY_TRUST = 2; // a helper that a clip has moved needs so many times that much less

const [scratch, posedPoint, posedWay, toStart, limbAxis, liftWay, liftWays] = Array.from({ length: 7 }, () => new Vector3());
const toWorld = new Matrix4(), fromWorld = new Matrix4();
// Loaders drop some punctuation from names.
export const looseName = (name) => name.replace(/[\s_[\].:/]/g, "");

/** One garment's helpers. They are solved at rest in the first one's axes, in metres, which is how the manifest has them. */
class LooseCloth {
  constructor(skeleton, { span, capsules, bones }, under, over) {
    const numbers = new Map(skeleton.bones.map((bone, number) => [looseName(bone.name), number]));
    const find = (name) => numbers.get(looseName(name));
    const restOf = (number) => skeleton.boneInverses[number].clone().invert();
    const origin = (name) => new Vector3().setFromMatrixPosition(restOf(find(name)));
    const names = [...capsules.map(({ bone }) => bone), ...bones.flatMap(({ name, weights }) => [name, ...Object.keys(weights)])];
    this.helpers = [];
    if (names.some((name) => find(name) === undefined)) return;

    const frame = restOf(find(bones[0].name));
    const metre = capsules.reduce((sum, { bone }) => sum + origin(bone).distanceTo(origin(bones[0].name)), 0) / span;
    frame.scale(scratch.setScalar(metre / frame.getMaxScaleOnAxis()));
    this.carriers = new Map();
    const carrier = (name) => {
      const [bone, inverse] = [skeleton.bones[find(name)], skeleton.boneInverses[find(name)]];
      if (!this.carriers.has(bone)) this.carriers.set(bone, { bone, bind: inverse.clone().multiply(frame), move: new Matrix4() });
      return this.carriers.get(bone);
    };
    this.limbs = capsules.map(({ bone, ends, radii }) => ({
      carrier: carrier(bone), rest: ends, start: new Vector3().fromArray(ends), end: new Vector3().fromArray(ends, 3),
      radius: radii[0] + CAPSULE_CLEARANCE + Math.max(0, ...under.map(({ limbs }) => limbs?.[bone]?.[0] ?? 0)),
      taper: radii[1] - radii[0],
    }));
    this.helpers = bones.map(({ name, point, way, weights, near, on, along }) => {
      const bone = skeleton.bones[find(name)], parent = skeleton.bones.indexOf(bone.parent);
      const covers = over.map(({ limbs, helpers }) => !helpers && limbs?.[capsules[on].bone]).filter(Boolean);
      const past = Math.min(...covers.map(([, first, last]) => Math.max(along - last, first - along)));
      [point, way] = [new Vector3(...point), new Vector3(...way)];
      return {
        bone, point, way, tip: point.clone().add(way), free: Math.max(0, Math.min(past / HOLD_FADE + 0.5, 1)),
        rest: parent < 0 ? bone.position.clone() : origin(name).applyMatrix4(skeleton.boneInverses[parent]),
        metre: metre / restOf(find(name)).getMaxScaleOnAxis(),
        weights: Object.entries(weights).map(([carried, weight]) => ({ carrier: carrier(carried), weight })),
        near: near.map((number) => ({ limb: this.limbs[number], allowed: Math.max(liftBy(this.limbs[number], point, way, way), 0) })),
      };
    });
  }

  /** Only world matrices are changed, so nothing carries over to the next frame. */
  solve() {
    if (!this.helpers.length) return;
    for (const { bone } of this.helpers) bone.matrixWorld.multiplyMatrices(bone.parent.matrixWorld, bone.matrix);
    const { bone, bind } = this.limbs[0].carrier;
    fromWorld.copy(toWorld.multiplyMatrices(bone.matrixWorld, bind)).invert();
    for (const each of this.carriers.values()) each.move.multiplyMatrices(fromWorld, each.bone.matrixWorld).multiply(each.bind);
    for (const { carrier, rest, start, end } of this.limbs) {
      start.fromArray(rest).applyMatrix4(carrier.move);
      end.fromArray(rest, 3).applyMatrix4(carrier.move);
    }
    toWorld.setPosition(0, 0, 0);
    for (const helper of this.helpers) {
      posedPoint.setScalar(0);
      posedWay.setScalar(0);
      for (const { carrier, weight } of helper.weights) {
        posedPoint.addScaledVector(scratch.copy(helper.point).applyMatrix4(carrier.move), weight);
        posedWay.addScaledVector(scratch.copy(helper.tip).applyMatrix4(carrier.move), weight);
      }
      posedWay.sub(posedPoint).normalize();
      let lift = 0;
      liftWays.setScalar(0);
      for (const { limb, allowed } of helper.near) {
        const own = Math.max(liftBy(limb, posedPoint, posedWay, helper.way) - allowed, 0);
        lift = Math.max(lift, own);
        liftWays.addScaledVector(liftWay, own);
      }
      lift = Math.min(lift, MOST_SHIFT) * helper.free - (KEY_TRUST * helper.bone.position.distanceTo(helper.rest)) / helper.metre;
      const shift = liftWays.setLength(Math.max(lift, 0)).applyMatrix4(toWorld), { matrixWorld } = helper.bone;
      matrixWorld.setPosition(scratch.setFromMatrixPosition(matrixWorld).add(shift));
    }
  }
}

/** How far a capsule lifts a point; liftWay gets which way. Cloth falls away from each point of the axis in a parabola. */
function liftBy({ carrier, start, end, radius, taper }, point, outwards, restWay) {
  const way = liftWay.copy(restWay).transformDirection(carrier.move).add(outwards).normalize();
  toStart.subVectors(start, point);
  const rise = limbAxis.subVectors(end, start).dot(way);
  const slope = DRAPE * (rise + taper) - toStart.dot(limbAxis) + toStart.dot(way) * rise;
  const along = Math.max(0, Math.min(slope / (limbAxis.lengthSq() - rise * rise + 1e-6), 1));
  const height = toStart.addScaledVector(limbAxis, along).dot(way);
  liftWay.multiplyScalar(1 + (height * SLIDE) / DRAPE).addScaledVector(toStart, -SLIDE / DRAPE);
  return height + radius + along * taper - (toStart.lengthSq() - height * height) / (2 * DRAPE);
}

export class Helpers {
  /** Turn it off where springs move the helpers. */
  enabled = true;
  /** Characters further from the camera than this are left as their clips have them. */
  reach = 25;
  #root;
  #garments = [];
  #undo = [];

  constructor(root) {
    this.#root = root;
  }

  /** entries are the manifest's, for the garments that are on, innermost first. */
  dress(entries) {
    for (const undo of this.#undo.splice(0).reverse()) undo();
    this.#garments = [];
    entries.forEach((entry, place) => {
      if (!entry.helpers) return;
      const meshes = [], node = looseName(entry.meshes[0].node);
      const isOwn = (object) => looseName(object.userData.name ?? object.name) === node;
      this.#root.traverse((mesh) => mesh.isSkinnedMesh && (isOwn(mesh) || isOwn(mesh.parent)) && meshes.push(mesh));
      if (!meshes.length) return;
      const garment = new LooseCloth(meshes[0].skeleton, entry.helpers, entries.slice(0, place), entries.slice(place + 1));
      if (!garment.helpers.length) return;
      this.#garments.push(garment);
      this.#hook(garment, meshes);
    });
  }

  /** A renderer updates a skeleton only when it draws it, so characters out of sight cost nothing. */
  #hook(garment, meshes) {
    let isNear = true;
    const wrap = (owner, name, first) => {
      const original = owner[name];
      owner[name] = function (...given) {
        first(...given);
        return original.apply(this, given);
      };
      this.#undo.push(() => (owner[name] = original));
    };
    wrap(meshes[0], "onBeforeRender", (_renderer, _scene, camera) => {
      const place = posedPoint.setFromMatrixPosition(garment.helpers[0].bone.matrixWorld);
      isNear = place.distanceTo(scratch.setFromMatrixPosition(camera.matrixWorld)) < this.reach;
    });
    for (const skeleton of new Set(meshes.map((mesh) => mesh.skeleton))) {
      wrap(skeleton, "update", () => this.enabled && isNear && garment.solve());
    }
  }

  /** Rendering does this by itself. Call it after updateMatrixWorld if you read the cloth's vertices yourself. */
  update() {
    for (const garment of this.#garments) garment.solve();
  }
}
