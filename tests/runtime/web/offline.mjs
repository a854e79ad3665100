// Opens a package's viewer from disk, with the network off. Answers what is worn once it has been drawn.
import { pathToFileURL } from "node:url";
import { launch, newPage } from "./browser.mjs";
import { answer, job } from "./job.mjs";

const browser = await launch(), page = await newPage(browser, { offline: true, viewport: { width: 480, height: 240 } });
await page.goto(pathToFileURL(`${job.folder}/viewer.html`).href);
await page.waitForFunction(() => window.viewer?.renderer.info.render.calls || document.querySelector("#status.error"));
answer({ worn: await page.evaluate(() => window.wardrobe?.worn.map(({ name }) => name)), errors: page.errors, stopped: page.stopped });
await browser.close();
