// Calls job.call of the module job.module in a page, with the job, and answers what it gives.
import { launch, newPage, serve } from "./browser.mjs";
import { answer, job } from "./job.mjs";

const [browser, { address }] = await Promise.all([launch(), serve(...job.folders)]);
try {
  const page = await newPage(browser);
  await page.goto(`${address}/web/page.html`);
  const result = await page.evaluate(async (job) => JSON.stringify(await (await import(job.module))[job.call](job)), job);
  if (page.errors.length) throw new Error(page.errors.join("\n"));
  answer(JSON.parse(result));
} finally {
  await browser.close();
}
