// Reads a contact sheet, zooms a picture, and presses Esc.
import { pathToFileURL } from "node:url";
import { launch, newPage } from "./browser.mjs";
import { answer, job } from "./job.mjs";

const browser = await launch(), page = await newPage(browser, { viewport: { width: 640, height: 480 } });
await page.goto(pathToFileURL(`${job.folder}/sheet.html`).href);
await page.screenshot({ path: `${job.folder}/sheet.png`, fullPage: true });
const captions = await page.locator("figcaption").allTextContents();
const key = await page.$$eval("article .key li", (items) => items.map((item) => [item.textContent, item.firstChild.style.background]));
await page.locator(".zoom").first().click();
const { width, height } = await page.locator(":popover-open svg").boundingBox();
await page.screenshot({ path: `${job.folder}/zoom.png` });
await page.keyboard.press("Escape");
answer({ captions, key, zoom: [width, height, await page.locator(":popover-open").count()] });
await browser.close();
