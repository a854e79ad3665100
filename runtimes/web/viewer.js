// The viewer's script. It runs inside viewer.html, which gives it THREE and say(). SPDX-License-Identifier: MIT
import { Wardrobe } from "./digifit.js";
import { inflate } from "./package.js";

const $ = (id) => document.getElementById(id);

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/** A page opened from disk may not read the files beside it, only run them. So viewer/ holds each as a script. */
function readCopy(path) {
  return new Promise((resolve, reject) => {
    const src = `viewer/${path.replaceAll("/", "-")}.js`;
    const onerror = () => reject(new Error(
      `${src} is missing. Export again for the Web engine, or open this page through a web server`));
    const script = make("script", { src, onerror, onload: () => resolve(script.contents) });
    document.head.append(script);
  }).then(async (text) => {
    if (!text) throw new Error("its copy in viewer/ is damaged");
    const letters = atob(text), bytes = new Uint8Array(letters.length);
    for (let i = 0; i < bytes.length; i++) bytes[i] = letters.charCodeAt(i);
    return (await inflate(bytes)).buffer;
  });
}

/** The picture. It is drawn only when something has changed. Returns the function that asks for that. */
function showScene(wardrobe, renderer) {
  const scene = new THREE.Scene().add(wardrobe.scene, new THREE.HemisphereLight(0xffffff, 0x555566, 1.6));
  const camera = new THREE.PerspectiveCamera(30), lamp = new THREE.DirectionalLight(0xffffff, 1.8);
  lamp.position.set(0.5, 0.6, 1);
  scene.add(camera.add(lamp, lamp.target));
  $("view").append(renderer.domElement);
  const controls = Object.assign(new THREE.OrbitControls(camera, renderer.domElement), { zoomToCursor: true });

  const mixer = new THREE.AnimationMixer(wardrobe.scene), clips = wardrobe.animations;
  let action, playing = false, waiting = false, then = 0, moved = false;
  function redraw() {
    if (waiting) return;
    waiting = true;
    requestAnimationFrame(() => {
      waiting = false;
      if (playing) {
        mixer.update((performance.now() - then) / 1000);
        then = performance.now();
        $("time").value = action.time / (action.getClip().duration || 1);
        redraw();
      }
      renderer.render(scene, camera);
    });
  }
  function play(on) {
    [playing, then] = [on, performance.now()];
    $("play").textContent = on ? "Pause" : "Play";
    redraw();
  }
  function seek() {
    action = mixer.stopAllAction().clipAction(clips[$("animation").selectedIndex]).play();
    action.time = $("time").value * action.getClip().duration;
    mixer.update(0);
    redraw();
  }
  $("animation").append(...clips.map(({ name }) => make("option", {}, name)));
  $("animation").hidden = clips.length < 2;
  $("play").hidden = $("time").hidden = !clips.length;
  $("play").onclick = () => play(!playing);
  $("time").oninput = () => (play(false), seek());
  $("animation").onchange = () => (($("time").value = 0), seek());
  if (clips.length) seek();

  function frame() {
    const bounds = new THREE.Box3();
    scene.updateMatrixWorld();
    wardrobe.scene.traverseVisible((mesh) => mesh.isMesh && bounds.expandByObject(mesh, true));
    const size = bounds.getSize(new THREE.Vector3()), reach = size.length();
    const half = 0.54 * Math.max(size.y, size.x / camera.aspect);
    camera.position.copy(bounds.getCenter(controls.target)).z += size.z / 2 + half / Math.tan((camera.fov * Math.PI) / 360);
    Object.assign(camera, { near: reach / 40, far: reach * 30 }).updateProjectionMatrix();
    Object.assign(controls, { minDistance: reach / 15, maxDistance: reach * 20 }).update();
    moved = false;
    redraw();
  }
  controls.addEventListener("start", () => (moved = true));
  controls.addEventListener("change", redraw);
  $("reset").onclick = frame;
  new ResizeObserver(() => {
    const { clientWidth, clientHeight } = $("view");
    renderer.setDrawingBufferSize(clientWidth, clientHeight, devicePixelRatio);
    Object.assign(camera, { aspect: clientWidth / clientHeight }).updateProjectionMatrix();
    moved ? redraw() : frame();
  }).observe($("view"));
  renderer.domElement.addEventListener("webglcontextlost", () => say("The browser has stopped WebGL for this page.", "error"));
  renderer.domElement.addEventListener("webglcontextrestored", () => (say(""), redraw()));
  window.viewer = { camera, controls, mixer, renderer };
  return redraw;
}

/** The controls. After every change, whether it worked or not, they show what is in effect. */
function showControls(wardrobe, redraw) {
  const { garments } = wardrobe, outfits = Object.entries(wardrobe.manifest.outfits);
  const wornHair = () => wardrobe.worn.findLast((garment) => garment.hair);
  let inEffect = { ...wardrobe.settings }, changes = 0;

  async function change(promise) {
    const number = ++changes;
    say("Loading…");
    try {
      await promise;
      if (number !== changes) return;
      inEffect = { ...wardrobe.settings };
      say("");
    } catch (error) {
      if (number !== changes) return;
      Object.assign(wardrobe.settings, inEffect);
      say(error.message, "error");
    }
    refresh();
    redraw();
  }

  const boxes = new Map();
  for (const category of new Set(garments.map((garment) => garment.category))) {
    const tiles = garments.filter((garment) => garment.category === category).map((garment) => {
      const onchange = () => change(box.checked ? wardrobe.equip(garment.name) : wardrobe.unequip(garment.name));
      const box = make("input", { type: "checkbox", onchange }), picture = make("img", { alt: "" });
      boxes.set(garment, box);
      wardrobe.picture(garment.name).then((blob) => (picture.src = URL.createObjectURL(blob))).catch(() => picture.remove());
      return make("label", {}, box, picture, garment.name);
    });
    $("garments").append(make("h2", {}, category), make("div", { className: "tiles" }, ...tiles));
  }

  const rows = new Map(garments.map((garment) => {
    const buttons = [[1, "↑", "outwards"], [-1, "↓", "inwards"]].map(([step, arrow, way]) => {
      const onclick = () => {
        const order = [...wardrobe.worn], place = order.indexOf(garment), other = order[place + step];
        if (!other || $("status").textContent.startsWith("Loading")) return;
        [order[place], order[place + step]] = [other, garment];
        row[step > 0 ? "after" : "before"](rows.get(other).row); // the row with the focus stays in the page
        change(wardrobe.wear(order.map(({ name }) => name)));
      };
      return make("button", { onclick, title: `Move ${way}`, ariaLabel: `Move ${garment.name} ${way}` }, arrow);
    });
    const row = make("div", {}, make("span", {}, garment.name), ...buttons);
    return [garment, { row, buttons }];
  }));

  function refresh() {
    const { worn, settings } = wardrobe;
    for (const garment of garments) {
      boxes.get(garment).checked = worn.includes(garment);
      if (!worn.includes(garment)) rows.get(garment).row.remove();
    }
    worn.toReversed().forEach((garment, place) => {
      const { row, buttons } = rows.get(garment), there = $("worn").children[place] ?? null;
      if (there !== row) $("worn").insertBefore(row, there);
      [buttons[0].ariaDisabled, buttons[1].ariaDisabled] = [`${place === 0}`, `${place === worn.length - 1}`];
    });
    const isWorn = (outfit) => `${outfit?.[1]}` === `${worn.map(({ id }) => id)}`;
    if (!isWorn(outfits[$("outfit").selectedIndex - 1])) $("outfit").selectedIndex = 1 + outfits.findIndex(isWorn);
    [$("method").value, $("shrink").checked, $("clip").checked] = [settings.method, settings.shrink, settings.clip];
    $("hair").hidden = !wornHair();
    $("lift").value = wornHair()?.lift ?? 0;
    $("millimetres").value = `${Math.round(1000 * $("lift").value)} mm`;
  }

  for (const [id, field] of [["method", "value"], ["shrink", "checked"], ["clip", "checked"]]) {
    $(id).onchange = () => {
      wardrobe.settings[id] = $(id)[field];
      change(wardrobe.update());
    };
  }
  $("lift").oninput = () => change(wardrobe.setHairOffset(wornHair().name, Number($("lift").value)));
  $("level").onclick = () => change(wardrobe.setHairOffset(wornHair().name, 0));
  $("outfit").parentElement.hidden = !outfits.length;
  $("outfit").append(...outfits.map(([name]) => make("option", {}, name)));
  $("outfit").onchange = () => change(wardrobe.wearOutfit(outfits[$("outfit").selectedIndex - 1][0]));
  $("name").textContent = wardrobe.body.name;
  refresh();
}

function newRenderer() {
  try {
    return new THREE.WebGLRenderer({ antialias: true, alpha: true });
  } catch {
    throw new Error("This page needs WebGL 2, which is off or missing in this browser.");
  }
}

try {
  const renderer = newRenderer();
  const wardrobe = await Wardrobe.load("wardrobe.json", undefined, location.protocol === "file:" ? { read: readCopy } : {});
  showControls(wardrobe, showScene(wardrobe, renderer));
  $("controls").hidden = $("bar").disabled = false;
  window.wardrobe = wardrobe;
  say("");
} catch (error) {
  say(error.message, "error");
}
