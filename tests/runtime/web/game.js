// What a game does with characters, in three.js. Answers what each step left, for test_games.py to judge.
import * as THREE from "three";
import { Wardrobe } from "/digifit.js";

const names = (wardrobe) => wardrobe.worn.map(({ name }) => name);
const meshOf = (wardrobe, name) => [wardrobe.body, ...wardrobe.garments].find((layer) => layer.name === name).meshes[0].mesh;
const heavier = (mesh) => mesh.morphTargetInfluences[mesh.morphTargetDictionary.Heavier];
const same = (a, b) => a.length === b.length && a.every((geometry) => b.includes(geometry));

function shown(wardrobe) {
  const geometries = [];
  wardrobe.scene.traverseVisible((mesh) => mesh.isMesh && geometries.push(mesh.geometry));
  return geometries;
}

export async function play(job) {
  const found = {}, one = await Wardrobe.load("/wardrobe.json", undefined, { background: true });
  [found.start, found.slider] = [names(one), heavier(meshOf(one, "Body"))];
  const other = await Wardrobe.load("/wardrobe.json");
  found.shared = same(shown(one), shown(other));

  let before = shown(one);
  const changes = [one.wearAsync(["Sweater"]), one.wearAsync(["Trousers", "Bob"])];
  found.keptOld = same(shown(one), before);
  found.lastWins = `${await Promise.all(changes)}` === "false,true" && names(one);
  await Promise.all([one.wearAsync(["Sweater", "Trousers"]), one.wear(["Skirt", "Bob on Body"])]);
  found.plainCallWins = names(one);

  found.added = (await one.addGarment(job.hat)).name;
  found.refusal = await one.addGarment(await (await fetch(job.stranger)).arrayBuffer()).catch(({ message }) => message);
  await other.equipAsync("Hat");
  await Promise.all([other.equip("Loose"), other.equip("Skirt"), other.unequip("Sweater")]);
  found.equipped = names(other);
  const hat = meshOf(other, "Hat"), feather = hat.skeleton.getBoneByName("Feather");
  found.newBoneParent = meshOf(other, "Body").skeleton.bones.includes(feather.parent) && feather.parent.name;
  other.scene.updateMatrixWorld(true);
  const rest = new THREE.Vector3().fromBufferAttribute(hat.geometry.attributes.position, 0);
  found.bindError = hat.localToWorld(hat.applyBoneTransform(0, rest.clone())).distanceTo(rest);
  other.setSlider("Heavier", 0.25);
  found.sliders = ["Body", "Skirt", "Sweater"].map((name) => heavier(meshOf(other, name)));

  before = shown(other);
  other.setHairOffset("Loose", 0.01);
  found.movedByHair = shown(other).filter((geometry) => !before.includes(geometry)).length;
  before = shown(other);
  other.update();
  found.againIsFree = same(shown(other), before);
  const clone = other.clone();
  found.cloneIsAlike = same(shown(clone), before);
  other.wearAsync(["Sweater", "Hat"]);
  other.dispose();
  await clone.wearAsync(["Trousers", "Hat"]);
  found.clone = [names(clone), shown(clone).length];

  const renderer = new THREE.WebGLRenderer(), camera = new THREE.PerspectiveCamera(), flat = new THREE.MeshBasicMaterial();
  const scene = Object.assign(new THREE.Scene().add(clone.scene), { overrideMaterial: flat });
  renderer.setSize(16, 16);
  camera.position.set(0, 1, 4);
  // Root motion takes it behind the camera, and back.
  found.drawn = [0, 10, -10].map((step) => {
    meshOf(clone, "Body").skeleton.bones[0].parent.position.z += step;
    renderer.render(scene, camera);
    return renderer.info.render.calls;
  });
  const counts = [];
  await clone.wear(["Bob", "Hat"]);
  for (let change = 0; change < 1200; change++) {
    clone.wear(change % 2 ? ["Bob", "Hat"] : ["Bob"]);
    if (change % 20 === 0) {
      clone.setHairOffset("Bob", change * 1e-5);
      const passer = clone.clone();
      renderer.render(scene.add(passer.scene), camera);
      passer.dispose();
    }
    if (change % 400 === 399) counts.push(renderer.info.memory.geometries + renderer.info.memory.textures);
  }
  found.leaked = counts[2] - counts[0];
  for (const wardrobe of [one, clone]) wardrobe.dispose();
  found.leftOver = renderer.info.memory.geometries;
  const read = performance.getEntriesByType("resource").map(({ name }) => name).filter((name) => name.endsWith(".digifit"));
  found.readTwice = read.filter((name, number) => read.indexOf(name) < number);
  const clipped = await Wardrobe.load("/wardrobe.json", undefined, { route: "shader" });
  found.depthMaterials = new Set([clipped.body, ...clipped.worn].map(({ meshes }) => meshes[0].mesh.customDepthMaterial)).size;
  return found;
}
