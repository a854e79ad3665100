// Answers what a crowd costs in three.js. A stall is the main thread's CPU time in the busiest frame of a change.
import { launch, newPage, serve } from "./browser.mjs";
import { answer, job } from "./job.mjs";

const FRAME = 16_667; // microseconds
const [browser, { address }] = await Promise.all([launch(), serve(job.folder)]), page = await newPage(browser);
await page.goto(`${address}/web/page.html`);
await page.evaluate(async () => void (window.wardrobe = await (await import("/digifit.js")).Wardrobe.load("/wardrobe.json")));

await browser.startTracing(page, { categories: ["toplevel", "blink.user_timing"] });
await page.evaluate(async (outfits) => {
  for (const outfit of outfits) {
    await new Promise((resolve) => setTimeout(resolve, 50));
    performance.mark("change");
    await wardrobe.wearAsync(outfit);
  }
}, job.outfits.slice(1, 11));
const { traceEvents } = JSON.parse(await browser.stopTracing()), marks = traceEvents.filter(({ name }) => name === "change");
const tasks = traceEvents.filter(({ name, pid, tid, tdur }) => name.endsWith("Impl::RunTask") && tdur && pid === marks[0].pid && tid === marks[0].tid);
const inFrame = ({ ts }) => tasks.filter((task) => task.ts >= ts && task.ts < ts + FRAME).reduce((sum, { tdur }) => sum + tdur, 0);
const stalls = marks.map(({ ts }, number) =>
  Math.max(...tasks.filter((task) => task.ts + task.dur >= ts && !(task.ts + task.dur >= marks[number + 1]?.ts)).map(inFrame)) / 1e3);

const fitted = await page.evaluate(async (outfits) => {
  const arrays = new Set(), start = performance.now();
  wardrobe.settings.gap += 1e-7; // or some would come from the cache
  for (const outfit of outfits) {
    const one = wardrobe.clone();
    await one.wear(outfit);
    one.scene.traverseVisible(({ geometry }) => {
      if (!geometry) return;
      const { index, attributes, morphAttributes } = geometry;
      for (const { array } of [index, ...Object.values(attributes), ...Object.values(morphAttributes).flat()]) arrays.add(array);
    });
  }
  return { ms: performance.now() - start, megabytes: [...arrays].reduce((sum, { byteLength }) => sum + byteLength, 0) / 1e6 / outfits.length };
}, job.outfits);
await browser.close();
answer({ stalls, fitted });
