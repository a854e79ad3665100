// What runs in the page for Babylon.js, with the binding that docs/runtimes.md gives.
import { loadWardrobe } from "/binding.js";
import { FINER, layersOf, reds } from "./pixels.js";

for (const src of ["/node_modules/babylonjs/babylon.js", "/node_modules/babylonjs-loaders/babylonjs.loaders.min.js"]) {
  await new Promise((onload, onerror) => document.head.append(Object.assign(document.createElement("script"), { src, onload, onerror })));
}

export async function shoot({ shots, size }) {
  const canvas = Object.assign(document.createElement("canvas"), { width: FINER * size, height: FINER * size });
  const engine = new BABYLON.Engine(canvas, false, { preserveDrawingBuffer: true });
  const scene = Object.assign(new BABYLON.Scene(engine), { clearColor: new BABYLON.Color4(0, 0, 0, 1) });
  const camera = Object.assign(new BABYLON.TargetCamera("Camera", BABYLON.Vector3.Zero(), scene), {
    mode: BABYLON.Camera.ORTHOGRAPHIC_CAMERA, orthoLeft: -0.95, orthoRight: 0.95, orthoBottom: -0.95, orthoTop: 0.95, minZ: 2, maxZ: 6,
  });
  const wardrobe = await loadWardrobe("/wardrobe.json", scene), views = [], [clip] = scene.animationGroups;
  for (const shot of shots) {
    wardrobe.settings.method = shot.method;
    await wardrobe.wear(shot.outfit);
    clip.play().pause().goToFrame(60 * shot.time);
    if (!shot.time) for (const skeleton of scene.skeletons) (clip.stop(), skeleton.returnToRest());
    [wardrobe.body, ...wardrobe.worn].forEach((layer, place) => {
      for (const { mesh } of layer.meshes) {
        mesh.material = Object.assign(new BABYLON.StandardMaterial("Flat", scene), {
          emissiveColor: new BABYLON.Color3((place + 1) / 10, 0, 0), disableLighting: true, backFaceCulling: false,
        });
        const target = mesh.morphTargetManager?.getTargetByName("Heavier");
        if (target) target.influence = shot.morph;
      }
    });
    const angle = (shot.azimuth * Math.PI) / 180;
    camera.position.set(-4 * Math.sin(angle), 0.9, 4 * Math.cos(angle)); // the scene is left-handed
    camera.setTarget(new BABYLON.Vector3(0, 0.9, 0));
    await scene.whenReadyAsync();
    scene.render();
    views.push(layersOf(reds(await engine.readPixels(0, 0, canvas.width, canvas.height), size)));
  }
  return { views };
}
