// A crowd at 40 m in three.js, on a screen 1080 pixels high, with a flat colour for each layer.
import * as THREE from "three";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";
import { Wardrobe } from "/digifit.js";

const [WIDE, HIGH] = [1200, 64]; // the strip of that screen that has the crowd

export async function crowd({ outfits, picture }) {
  const first = await Wardrobe.load("/wardrobe.json"), scene = new THREE.Scene(), meshes = [];
  const colours = [0xffc090, 0x2040ff, 0x20c040, 0xff2020, 0xffff20, 0xff20ff];
  const flats = colours.map((color) => new THREE.MeshBasicMaterial({ color, side: THREE.DoubleSide }));
  const model = await new GLTFLoader().loadAsync("/wardrobe.glb");
  let plain = 0;
  for (const [number, outfit] of outfits.entries()) {
    const one = first.clone();
    await one.wear(outfit);
    one.scene.position.x = 1.3 * (number - (outfits.length - 1) / 2);
    one.scene.rotation.y = number;
    scene.add(one.scene);
    [one.body, ...one.worn].forEach((layer, place) => layer.meshes.forEach(({ mesh }) => (mesh.material = flats[place])));
    one.scene.traverseVisible((mesh) => {
      if (!mesh.isMesh) return;
      meshes.push(mesh);
      plain += model.scene.getObjectByName(mesh.name).geometry.index.count / 3;
    });
  }
  const renderer = new THREE.WebGLRenderer(), camera = new THREE.PerspectiveCamera(50, WIDE / 1080), gl = renderer.getContext();
  renderer.setSize(WIDE, HIGH);
  camera.setViewOffset(WIDE, 1080, 0, (1080 - HIGH) / 2, WIDE, HIGH);
  camera.position.set(0, 0.9, 40);
  Object.assign(camera, { near: 10, far: 100 }).updateProjectionMatrix();
  function draw() {
    const pixels = new Uint32Array(WIDE * HIGH);
    renderer.render(scene, camera);
    gl.readPixels(0, 0, WIDE, HIGH, gl.RGBA, gl.UNSIGNED_BYTE, new Uint8Array(pixels.buffer));
    return { pixels, triangles: renderer.info.render.triangles, picture: picture && renderer.domElement.toDataURL() };
  }
  const far = draw();
  for (const mesh of meshes) mesh.onBeforeRender = () => {};
  const full = draw(), [empty] = full.pixels, count = (test) => full.pixels.filter(test).length;
  // A colour that is not in that pixel or beside it in the full picture is a hole, or a layer that pokes through.
  const isStray = (_, at) => [-WIDE, 0, WIDE].every((row) => [-1, 0, 1].every((step) => full.pixels[at + row + step] !== far.pixels[at]));
  return {
    plain, far: far.triangles, full: full.triangles, pictures: [full.picture, far.picture],
    covered: count((pixel) => pixel !== empty), changed: count((pixel, at) => pixel !== far.pixels[at]), stray: count(isStray),
  };
}
