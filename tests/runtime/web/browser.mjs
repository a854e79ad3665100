// Chromium with no network: it sees a package's folder and node_modules on the loopback address, and files.
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { extname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";

const HARNESS = fileURLToPath(new URL("..", import.meta.url));
const TYPES = { ".html": "text/html", ".js": "text/javascript", ".mjs": "text/javascript" };
const FLAGS = "--disable-background-networking --disable-component-update --disable-sync --disable-quic --no-first-run"
  + " --enable-unsafe-swiftshader --enable-unsafe-webgpu --use-webgpu-adapter=swiftshader";

export const launch = (...more) => chromium.launch({ executablePath: process.argv[2], args: [...FLAGS.split(" "), ...more] });

/** Serves the first of these folders that has the file. Gives the address, and the paths that were asked for. */
export async function serve(...folders) {
  const asked = [];
  const server = createServer(async (request, response) => {
    const path = decodeURIComponent(new URL(request.url, "http://127.0.0.1").pathname);
    asked.push(path);
    for (const folder of [...folders, HARNESS]) {
      const contents = await readFile(join(folder, path)).catch(() => null);
      if (contents) return response.writeHead(200, { "content-type": TYPES[extname(path)] ?? "application/octet-stream" }).end(contents);
    }
    response.writeHead(404).end();
  });
  await new Promise((listening) => server.listen(0, "127.0.0.1", listening).unref());
  return { address: `http://127.0.0.1:${server.address().port}`, asked };
}

/** A page whose errors are kept in .errors, and whose requests for other hosts are stopped and kept in .stopped. */
export async function newPage(browser, options = {}) {
  const page = Object.assign(await browser.newPage(options), { errors: [], stopped: [] });
  page.setDefaultTimeout(90_000);
  page.on("pageerror", (error) => page.errors.push(error.stack));
  page.on("console", (message) => message.type() === "error" && page.errors.push(message.text()));
  await page.route((url) => url.protocol.startsWith("http") && url.hostname !== "127.0.0.1", (route) => {
    page.stopped.push(route.request().url());
    return route.abort();
  });
  return page;
}
