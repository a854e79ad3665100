// As godot/helpers_job.gd, in three.js.
import { readFileSync } from "node:fs";
import { Matrix4 } from "three";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";
import { answer, job } from "./job.mjs";

// The runtime lies outside this folder, from where it would not find three.
const source = readFileSync(new URL("../../../runtimes/web/helpers.js", import.meta.url), "utf8");
const linked = source.replace('"three"', JSON.stringify(import.meta.resolve("three")));
const { Helpers } = await import(`data:text/javascript,${encodeURIComponent(linked)}`);

const answers = [];
for (const { model, entries, poses: given } of job.cases) {
  const loader = new GLTFLoader().register(() => ({ name: "no textures", loadTexture: async () => null }));
  const { scene } = await loader.parseAsync(new Uint8Array(readFileSync(model)).buffer, "");
  const { skeleton } = scene.getObjectByProperty("isSkinnedMesh", true), helpers = new Helpers(scene);
  helpers.dress(entries);
  const poses = given.map((pose) => {
    scene.scale.setScalar(1);
    scene.rotation.y = 0;
    scene.updateMatrixWorld(true);
    skeleton.bones.forEach((bone, number) => {
      if (!pose[bone.userData.name]) return;
      const world = new Matrix4(...pose[bone.userData.name]).multiply(skeleton.boneInverses[number].clone().invert());
      world.premultiply(bone.parent.matrixWorld.clone().invert()).decompose(bone.position, bone.quaternion, bone.scale);
      bone.updateMatrixWorld(true);
    });
    scene.scale.setScalar(2);
    scene.rotation.y = 1;
    scene.updateMatrixWorld(true);
    skeleton.update(); // as a renderer does, perhaps once for each pass
    skeleton.update();
    return Object.fromEntries(skeleton.bones.map((bone, number) => {
      const move = new Matrix4().fromArray(skeleton.boneMatrices, 16 * number).premultiply(scene.matrixWorld.clone().invert());
      return [bone.userData.name, move.transpose().elements.slice(0, 12)];
    }));
  });
  answers.push({ poses });
}
answer(answers);
