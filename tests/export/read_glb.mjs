// Prints what three.js makes of a GLB file, as JSON: its names, and its points at rest and in each clip at a time.
import { readFileSync } from "node:fs";
import { AnimationMixer, Vector3 } from "../runtime/node_modules/three/build/three.module.js";
import { GLTFLoader } from "../runtime/node_modules/three/examples/jsm/loaders/GLTFLoader.js";

const [file, time] = process.argv.slice(2);
const loader = new GLTFLoader().register(() => ({ name: "no textures", loadTexture: async () => null }));
const { scene, animations, parser } = await loader.parseAsync(new Uint8Array(readFileSync(file)).buffer, "");
const meshes = scene.getObjectsByProperty("isMesh", true);

function points() {
  scene.updateMatrixWorld(true);
  return meshes.flatMap((mesh) =>
    Array.from({ length: mesh.geometry.attributes.position.count }, (_, index) =>
      mesh.getVertexPosition(index, new Vector3()).applyMatrix4(mesh.matrixWorld).toArray(),
    ),
  );
}

const result = {
  meshes: parser.json.nodes.filter((node) => "mesh" in node).map((node) => node.name),
  materials: [...new Set(meshes.map((mesh) => mesh.material.name))],
  keys: [...new Set(meshes.flatMap((mesh) => Object.keys(mesh.morphTargetDictionary ?? {})))],
  rest: points(),
  clips: {},
};
for (const clip of animations) {
  const mixer = new AnimationMixer(scene);
  mixer.clipAction(clip).play();
  mixer.setTime(Number(time));
  result.clips[clip.name] = points();
  mixer.stopAllAction();
}
console.log(JSON.stringify(result));
