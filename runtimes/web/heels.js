// Tips the feet and raises the skeleton while heels are worn. SPDX-License-Identifier: MIT
import { Matrix3, Matrix4, Vector3 } from "three";
import { looseName } from "./helpers.js";

/** Only the bones' matrices are changed, so their positions and rotations stay as clips and your code set them. */
export class Heels {
  #root;
  #changed = [];

  constructor(root) {
    this.#root = root;
  }

  /** entries are the manifest's, for the garments that are on. The highest heel counts. */
  dress(entries) {
    for (const bone of this.#changed.splice(0)) delete bone.updateMatrix;
    const [heel] = entries.flatMap((entry) => entry.heel ?? []).sort((one, other) => other.height - one.height);
    if (!heel) return;
    for (const { bone, axis } of heel.feet) {
      const turn = new Matrix4().makeRotationAxis(new Vector3(...axis), (heel.angle * Math.PI) / 180);
      this.#change(this.#find(bone), (matrix) => matrix.multiply(turn));
    }
    for (const bone of heel.roots.map((name) => this.#find(name)).filter(Boolean)) {
      const toRoot = new Matrix4();
      for (let above = bone.parent; above !== this.#root; above = above.parent) {
        toRoot.premultiply(new Matrix4().compose(above.position, above.quaternion, above.scale));
      }
      const shift = new Matrix4().setPosition(new Vector3(...heel.rise).applyMatrix3(new Matrix3().setFromMatrix4(toRoot).invert()));
      this.#change(bone, (matrix) => matrix.premultiply(shift));
    }
  }

  #find(name) {
    let found;
    this.#root.traverse((bone) => (found ??= bone.isBone && looseName(bone.name) === looseName(name) ? bone : undefined));
    return found;
  }

  #change(bone, change) {
    if (!bone) return;
    const { updateMatrix } = bone;
    bone.updateMatrix = () => {
      updateMatrix.call(bone);
      change(bone.matrix);
    };
    this.#changed.push(bone);
  }
}
