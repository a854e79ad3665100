// What runs in the page for three.js. A shot is drawn with one flat colour for each layer.
import * as THREE from "three";
import { FBXLoader } from "three/addons/loaders/FBXLoader.js";
import { Wardrobe, addClip } from "/digifit.js";
import { FINER, layersOf, reds } from "./pixels.js";

async function rendererFor({ webgpu }) {
  if (!webgpu) return { renderer: new THREE.WebGLRenderer() };
  const renderer = await new (await import("three/webgpu")).WebGPURenderer().init();
  return { renderer, tsl: await import("three/tsl") };
}

async function draw(renderer, scene, camera, wanted) {
  const size = FINER * wanted;
  const target = new (renderer.isWebGLRenderer ? THREE.WebGLRenderTarget : THREE.RenderTarget)(size, size);
  renderer.setRenderTarget(target);
  renderer.render(scene, camera);
  const into = renderer.isWebGLRenderer ? [new Uint8Array(4 * size ** 2)] : [];
  const pixels = await renderer.readRenderTargetPixelsAsync(target, 0, 0, size, size, ...into);
  const rows = reds(pixels, wanted);
  return renderer.backend?.isWebGPUBackend ? rows.reverse() : rows;
}

function cameraAt(azimuth) {
  const camera = new THREE.OrthographicCamera(-0.95, 0.95, 0.95, -0.95, 2, 6), angle = THREE.MathUtils.degToRad(azimuth);
  camera.position.set(4 * Math.sin(angle), 0.9, 4 * Math.cos(angle));
  camera.lookAt(0, 0.9, 0);
  return camera;
}

export async function shoot(job) {
  const { renderer, tsl } = await rendererFor(job);
  const wardrobe = await Wardrobe.load("/wardrobe.json", job.fbx ? new FBXLoader() : undefined, { route: job.route, tsl });
  const scene = new THREE.Scene().add(wardrobe.scene), mixer = new THREE.AnimationMixer(wardrobe.scene), views = [];
  for (const shot of job.shots) {
    wardrobe.settings.method = shot.method;
    const worn = wardrobe.wear(shot.outfit);
    if (wardrobe.manifest.version > 1) await worn; // version 1 never waits
    mixer.stopAllAction();
    if (shot.time) mixer.clipAction(wardrobe.animations[0]).play();
    mixer.setTime(shot.time);
    [wardrobe.body, ...wardrobe.worn].forEach((layer, place) => {
      for (const { mesh } of layer.meshes) {
        mesh.material = new THREE.MeshBasicMaterial({ color: new THREE.Color((place + 1) / 10, 0, 0), side: THREE.DoubleSide });
        if (job.route === "shader") addClip(mesh.material, tsl);
        if (mesh.morphTargetDictionary) mesh.morphTargetInfluences[mesh.morphTargetDictionary.Heavier] = shot.morph;
      }
    });
    views.push(layersOf(await draw(renderer, scene, cameraAt(shot.azimuth), job.size)));
  }
  return { views, backend: renderer.backend?.constructor.name };
}

/** The body alone, clipped by the outfit, before a wall: how many pixels each kind of light leaves dark. */
export async function shadows(job) {
  const dark = {};
  for (const route of ["geometry", "shader", "whole"]) {
    const { renderer, tsl } = await rendererFor(job);
    renderer.shadowMap.enabled = true;
    const wardrobe = await Wardrobe.load("/wardrobe.json", undefined, { route: route === "shader" ? route : "geometry", tsl });
    wardrobe.settings.clip = route !== "whole";
    await wardrobe.wear(job.outfit);
    for (const { mesh } of wardrobe.worn.flatMap(({ meshes }) => meshes)) mesh.visible = false;
    for (const { mesh } of wardrobe.body.meshes) Object.assign(mesh, { castShadow: true }).material.shadowSide = THREE.DoubleSide;
    const wall = Object.assign(new THREE.Mesh(new THREE.PlaneGeometry(9, 9), new THREE.MeshLambertMaterial()), { receiveShadow: true });
    wall.position.z = -0.5;
    const camera = Object.assign(cameraAt(0), { near: 4.4 }); // which sees the wall only
    camera.updateProjectionMatrix();
    for (const light of [new THREE.PointLight(0xffffff, 80), new THREE.DirectionalLight(0xffffff, 3)]) {
      Object.assign(light, { castShadow: true }).position.set(0, 0.9, 4);
      const rows = await draw(renderer, new THREE.Scene().add(wardrobe.scene, wall, light), camera, 64);
      (dark[light.type] ??= {})[route] = rows.flat().filter((red) => red < 60).length;
    }
  }
  return dark;
}

/** The red of two materials whose own onBeforeCompile differ. */
export async function ownShaders() {
  const renderer = new THREE.WebGLRenderer(), found = [];
  const hooks = [
    (shader) => (shader.fragmentShader = shader.fragmentShader.replace(/}\s*$/, "gl_FragColor.r = 0.2; }")),
    (shader) => (shader.fragmentShader = shader.fragmentShader.replace(/}\s*$/, "gl_FragColor.r = 0.8; }")),
  ];
  for (const onBeforeCompile of hooks) {
    const material = addClip(Object.assign(new THREE.MeshBasicMaterial(), { onBeforeCompile }));
    found.push((await draw(renderer, new THREE.Mesh(new THREE.PlaneGeometry(9, 9), material), cameraAt(0), 64))[9][9]);
  }
  return found;
}

/** For each method, each vertex's position and clip value, by the interface that the first digifit.js had. */
export async function fitted(job) {
  const wardrobe = await Wardrobe.load("/wardrobe.json", undefined, { route: "shader" }), found = [];
  for (const method of ["ADAPTIVE", "CLASSIC"]) {
    found.push([]);
    wardrobe.settings.method = method;
    wardrobe.wear(job.outfit);
    wardrobe.setHairOffset(job.hair, -0.01);
    for (const { mesh: { geometry: { attributes } } } of [wardrobe.body, ...wardrobe.worn].flatMap(({ meshes }) => meshes)) {
      attributes.digifitClip.array.forEach((clip, i) => found.at(-1).push([...attributes.position.array.subarray(3 * i, 3 * i + 3), clip]));
    }
  }
  return found;
}

/** Milliseconds for each change to the first outfit, from the second. */
export async function time({ outfits, runs }) {
  const wardrobe = await Wardrobe.load("/wardrobe.json"), times = [];
  await wardrobe.preload(outfits.flat());
  for (let run = 0; run < runs; run++) {
    wardrobe.settings.gap += 1e-7; // or the outfit would come from the cache
    wardrobe.wear(outfits[1]);
    const start = performance.now();
    wardrobe.wear(outfits[0]);
    times.push(performance.now() - start);
  }
  return times;
}
