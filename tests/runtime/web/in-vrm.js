// What three-vrm makes of a file: how far an expression and the springs move each mesh, and what its licence says.
import { VRMLoaderPlugin } from "@pixiv/three-vrm";
import * as THREE from "three";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";

export async function play({ file, expression }) {
  const { vrm } = (await new GLTFLoader().register((parser) => new VRMLoaderPlugin(parser)).loadAsync(file)).userData;
  const meshes = [];
  vrm.scene.traverse((node) => node.isSkinnedMesh && meshes.push(node));
  const name = (mesh) => (mesh.parent.isGroup && mesh.parent !== vrm.scene ? mesh.parent : mesh).name;
  const run = (frames) => {
    for (let frame = 0; frame < frames; frame++) {
      vrm.scene.updateMatrixWorld(true);
      vrm.update(1 / 60);
    }
    vrm.scene.updateMatrixWorld(true);
    return meshes.map((mesh) => Array.from({ length: mesh.geometry.attributes.position.count }, (_, index) =>
      vrm.scene.worldToLocal(mesh.localToWorld(mesh.getVertexPosition(index, new THREE.Vector3())))));
  };
  const moves = (before, after) => {
    const found = {};
    meshes.forEach((mesh, number) => {
      const most = before[number].reduce((most, point, index) => Math.max(most, point.distanceTo(after[number][index])), 0);
      found[name(mesh)] = Math.max(found[name(mesh)] ?? 0, most);
    });
    return found;
  };

  const [loaded, rest] = [run(0), run(120)];
  vrm.expressionManager.setValue(expression, 1);
  const expressed = moves(rest, run(1));
  vrm.expressionManager.setValue(expression, 0);
  vrm.scene.position.x += 0.1;
  const [swung, settled] = [moves(rest, run(1)), moves(rest, run(300))];

  const [facing, joints] = [vrm.meta.metaVersion === "0" ? -1 : 1, [...vrm.springBoneManager.joints]];
  vrm.humanoid.getNormalizedBoneNode("leftLowerLeg").rotation.x = 2.6 * facing; // a heel to the seat
  const kicked = run(120);
  for (const joint of joints) joint.colliderGroups = [];
  const pushed = moves(kicked, run(300));
  const toon = meshes.flatMap((mesh) => mesh.material).filter((material) => material.isMToonMaterial).map((m) => m.name);
  const { thumbnailImage, texture, ...meta } = vrm.meta;
  return { meta, toon, sagged: moves(loaded, rest), expressed, swung, settled, pushed, looks: Boolean(vrm.lookAt) };
}
