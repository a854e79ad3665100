// Where three.js has some bones in each outfit, on a clone that is turned and scaled.
import { Vector3 } from "three";
import { Wardrobe } from "/digifit.js";

export async function joints({ outfits, bones }) {
  const wardrobe = (await Wardrobe.load("/wardrobe.json")).clone(), { scene } = wardrobe, found = [];
  scene.rotation.x = 1;
  scene.scale.setScalar(2);
  for (const outfit of outfits) {
    await wardrobe.wear(outfit);
    for (let frame = 0; frame < 2; frame++) scene.updateMatrixWorld();
    found.push(bones.map((name) => scene.worldToLocal(scene.getObjectByName(name.replace(".", "")).getWorldPosition(new Vector3())).toArray()));
  }
  return found;
}
