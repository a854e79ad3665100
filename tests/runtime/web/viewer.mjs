// Drives the viewer as a client would, from the folder and with the network off. Answers each check's failure, or null.
import assert from "node:assert/strict";
import { cpSync, rmSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { launch, newPage, serve } from "./browser.mjs";
import { answer, job } from "./job.mjs";

const DESKTOP = { viewport: { width: 720, height: 480 } };
const PHONE = { viewport: { width: 390, height: 780 }, deviceScaleFactor: 2, isMobile: true, hasTouch: true };
const browser = await launch();
const onDisk = (folder) => pathToFileURL(`${folder}/viewer.html`).href;

async function open(url, options = DESKTOP, within = browser) {
  const page = await newPage(within, { ...options, offline: url.startsWith("file:") });
  await page.goto(url);
  await settled(page);
  return page;
}

/** Until nothing is loading, and that is drawn. */
async function settled(page) {
  await page.waitForFunction(() => !document.getElementById("status").textContent.startsWith("Loading"));
  await page.evaluate(() => new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn))));
}

const worn = (page) => page.evaluate(() => wardrobe.worn.map(({ name }) => name));
const box = (page, name) => page.getByRole("checkbox", { name, exact: true });
const message = (page) => page.locator("#status.error").textContent();
const outfitShown = (page) => page.$eval("#outfit", (select) => select.value);
const cameraPlace = (page) => page.evaluate(() => viewer.camera.position.toArray().map((x) => Math.round(x * 1e4) + 0));

async function toggle(page, name) {
  await box(page, name).click();
  await settled(page);
}

/** Where the character is on the canvas, as shares of its width and height. */
const silhouette = (page) => page.evaluate(() => new Promise((resolve) => {
  viewer.controls.dispatchEvent({ type: "change" });
  requestAnimationFrame(() => {
    const copy = new OffscreenCanvas(100, 100).getContext("2d");
    copy.drawImage(viewer.renderer.domElement, 0, 0, 100, 100);
    const { data } = copy.getImageData(0, 0, 100, 100);
    const seen = Array.from({ length: 1e4 }, (_, i) => i).filter((i) => data[4 * i + 3] > 128);
    const span = (values) => [Math.min(...values) / 100, Math.max(...values) / 100];
    resolve({ x: span(seen.map((i) => i % 100)), y: span(seen.map((i) => Math.floor(i / 100))) });
  });
}));

function without(...names) {
  const folder = `${job.scratch}/${names.join().replace(/\W/g, "")}`;
  cpSync(job.folder, folder, { recursive: true });
  for (const name of names) rmSync(`${folder}/${name}`, { recursive: true });
  return folder;
}

const page = await open(onDisk(job.folder));
const checks = {
  async "opens from the folder with no network"() {
    assert.deepEqual([page.errors, page.stopped, await worn(page)], [[], [], ["Trousers"]]);
    const { y } = await silhouette(page);
    assert(y[0] > 0 && y[1] < 0.99 && y[1] - y[0] > 0.8, `${y}`);
    assert.equal(await page.locator("#garments i, #outfit b").count(), 0); // names stay text
    await page.waitForFunction(() => [...document.querySelectorAll("#garments img")].filter((one) => one.naturalWidth).length === 8);
    assert((await page.locator("#garments h2").allTextContents()).includes("Bottoms"));
  },
  async "a garment that is ticked while an outfit loads goes with that outfit"() {
    await page.evaluate(() => {
      Object.assign(document.getElementById("outfit"), { selectedIndex: 1 }).onchange();
      [...document.querySelectorAll("#garments label")].find((label) => label.textContent === "t shirt-col").click();
    });
    await settled(page);
    const on = await worn(page);
    assert.deepEqual([on.length, on.filter((name) => name !== "t shirt-col")], [job.outfit.length + 1, job.outfit]);
    await page.selectOption("#outfit", "Bare");
    await settled(page);
  },
  async "controls show what is in effect"() {
    assert.deepEqual([await outfitShown(page), await page.isVisible("#hair")], ["Bare", false]);
    await page.selectOption("#outfit", "Autumn <b>");
    await settled(page);
    assert.deepEqual([await worn(page), await page.isVisible("#hair")], [job.outfit, true]);
    await page.screenshot({ path: `${job.scratch}/desktop.png` });
    await toggle(page, "Boots");
    assert.equal(await outfitShown(page), "Custom");
    await toggle(page, "Boots");
    assert.equal(await outfitShown(page), "Autumn <b>");
    await page.fill("#lift", "0.01");
    await page.click("#level");
    assert.equal(await page.textContent("#millimetres"), "0 mm");
    await page.fill("#lift", "0.03");
    assert.equal(await page.textContent("#millimetres"), "30 mm");
    await page.click("summary");
    await page.selectOption("#method", "CLASSIC");
    await page.uncheck("#clip");
    await settled(page);
    const state = () => page.evaluate(() => [wardrobe.settings.method, wardrobe.settings.clip, wardrobe.garments.find(({ hair }) => hair).lift]);
    assert.deepEqual(await state(), ["CLASSIC", false, 0.03]);
    await page.reload(); // browsers like to restore a form's old values
    await settled(page);
    assert.deepEqual([await page.inputValue("#method"), await page.isChecked("#clip"), Number(await page.inputValue("#lift"))], await state());
  },
  async "reordering keeps the focus"() {
    await toggle(page, "Boots");
    const button = page.getByRole("button", { name: "Move Trousers outwards" });
    await button.focus();
    await page.keyboard.press("Enter"); // once, whatever is not worn
    await settled(page);
    assert.deepEqual(await worn(page), ["Boots", "Trousers"]);
    assert.deepEqual(await button.evaluate((one) => [one === document.activeElement, one.ariaDisabled]), [true, "true"]);
    assert.equal(await page.locator("#worn span").first().textContent(), "Trousers");
  },
  async "plays, pauses and scrubs"() {
    const pose = () => page.evaluate(() => wardrobe.body.meshes[0].mesh.skeleton.bones.flatMap((bone) => bone.quaternion.toArray()));
    const first = await pose();
    await page.click("#play");
    await page.waitForFunction(() => document.getElementById("time").value > 0);
    await page.getByRole("button", { name: "Pause" }).click();
    await settled(page);
    const paused = await pose();
    await settled(page);
    assert.deepEqual(await pose(), paused);
    await page.fill("#time", "0.3");
    assert.notDeepEqual(await pose(), first);
    await page.fill("#time", "0");
    assert.deepEqual(await pose(), first);
  },
  async "what is put on in motion stays in sight"() {
    const drawn = () => page.evaluate(() => viewer.renderer.info.render.calls);
    const carry = (x) => page.evaluate((x) => (wardrobe.body.meshes[0].mesh.skeleton.bones[0].parent.position.x += x), x);
    const before = await drawn();
    await page.click("#play");
    await carry(30); // as a clip with root motion does
    await toggle(page, "Vest");
    await carry(-30);
    await page.click("#play");
    await settled(page);
    assert.equal(await drawn(), before + 1);
  },
  async "zooms to the cursor and resets"() {
    await page.click("#reset");
    const [home, view] = [await cameraPlace(page), await page.locator("canvas").boundingBox()];
    await page.mouse.move(view.x + view.width / 2, view.y + view.height / 10);
    await page.mouse.wheel(0, -1500);
    await page.waitForFunction((y) => viewer.camera.position.y > y + 0.2, home[1] / 1e4);
    await page.click("#reset");
    assert.deepEqual(await cameraPlace(page), home);
    assert.deepEqual([page.errors, page.stopped], [[], []]);
    await page.close();
  },
  async "fills a phone's screen, sharply"() {
    const phone = await open(onDisk(job.folder), PHONE);
    const canvas = await phone.$eval("canvas", (one) => [one.clientWidth, one.width, one.clientHeight]);
    assert.deepEqual([canvas[0], canvas[1], await phone.evaluate(() => document.documentElement.scrollWidth)], [390, 780, 390]);
    const { x, y } = await silhouette(phone);
    assert(x[0] > 0 && x[1] < 0.99 && y[0] > 0 && y[1] < 0.99 && (y[1] - y[0]) * canvas[2] > 330, `${x} ${y}`);
    await box(phone, "Sweater").tap();
    await settled(phone);
    assert.deepEqual(await worn(phone), ["Trousers", "Sweater"]);
    await phone.screenshot({ path: `${job.scratch}/phone.png` });
    await phone.close();
  },
  async "served, it loads a garment when it is first worn"() {
    const { address, asked } = await serve(without("viewer"));
    const served = await open(`${address}/viewer.html`), loaded = () => asked.filter((path) => path.includes("Vest") && !path.includes("picture")).length;
    assert.equal(loaded(), 0);
    await toggle(served, "Vest");
    const first = loaded();
    await toggle(served, "Vest");
    await toggle(served, "Vest");
    assert.deepEqual([first > 0, loaded(), await worn(served)], [true, first, ["Trousers", "Vest"]]);
    await served.close();
  },
  async "a missing file gives a message"() {
    assert.match(await message(await open(onDisk(without("viewer")))), /wardrobe.json cannot be loaded .*web server/);
    const { address } = await serve(without("wardrobe.glb"));
    assert.match(await message(await open(`${address}/viewer.html`)), /wardrobe.glb cannot be loaded/);
    const lacking = await open(onDisk(without(job.vestMask)));
    await toggle(lacking, "Vest");
    assert.match(await message(lacking), /Vest-mask.png cannot be loaded/);
    assert.deepEqual([await box(lacking, "Vest").isChecked(), await worn(lacking)], [false, ["Trousers"]]);
  },
  async "no WebGL gives a message"() {
    const blind = await launch("--disable-3d-apis");
    assert.match(await message(await open(onDisk(job.folder), DESKTOP, blind)).finally(() => blind.close()), /needs WebGL 2/);
  },
  async "no three.js and no network gives a message"() {
    assert.match(await message(await open(onDisk(job.unbundled))), /needs the internet/);
  },
};

const failures = {};
for (const [name, check] of Object.entries(checks)) failures[name] = await check().then(() => null, (error) => error.stack);
await browser.close();
answer(failures);
