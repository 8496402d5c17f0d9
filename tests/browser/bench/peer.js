// Serves npm's Excalidraw component with one drawing, as a careful host would: gzipped, cached for
// good, and with everything that it needs asked for at once.

import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { basename, extname, join } from "node:path";
import { gzipSync } from "node:zlib";
import { ROOT } from "../support/programs.js";

const BUILT = join(ROOT, "target/bench/excalidraw");
const TYPES = { ".js": "text/javascript", ".css": "text/css", ".json": "application/json" };

function page() {
  const imports = readFileSync(join(BUILT, "app.js"), "utf8").matchAll(
    /(?:from|import)"\.(\/chunk-\w+\.js)"/g,
  );
  const links = [...imports].map(([, path]) => `<link rel="modulepreload" href="${path}">`);
  return `<!doctype html><link rel="stylesheet" href="/app.css">${links.join("")}
    <link rel="preload" href="/drawing.json" as="fetch" crossorigin>
    <script type="module" src="/app.js"></script>
    <body style="margin:0"><div id="root" style="height:100vh"></div>`;
}

export async function serveExcalidraw(stage, elements) {
  const short = (_, value) => (Number.isFinite(value) ? Number(value.toFixed(2)) : value);
  const packed = new Map([
    ["/", gzipSync(page())],
    ["/drawing.json", gzipSync(JSON.stringify(elements, short), { level: 9 })],
  ]);
  const server = createServer(({ url }, response) => {
    const file = join(BUILT, basename(url));
    if (!packed.has(url)) {
      if (!existsSync(file)) return response.writeHead(404).end();
      packed.set(url, gzipSync(readFileSync(file), { level: 9 }));
    }
    response.writeHead(200, {
      "content-type": TYPES[extname(url)] ?? "text/html",
      "content-encoding": "gzip",
      "cache-control": url === "/drawing.json" || url === "/" ? "no-store" : "max-age=31536000",
    });
    response.end(packed.get(url));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  stage.own({ close: () => server.close().closeAllConnections() });
  const { port } = server.address();
  return { port, link: `http://board.test:${port}/` };
}

/** Waits until the component has painted a drawing that fills the window, and has gone quiet. */
export async function hasDrawn({ page }) {
  page.setDefaultTimeout(600_000);
  const isDrawn = () => {
    const canvas = document.querySelector("canvas.static");
    if (!canvas || document.querySelector(".LoadingMessage")) return false;
    const scratch = Object.assign(document.createElement("canvas"), { width: 400, height: 300 });
    scratch.getContext("2d").drawImage(canvas, -700, -400);
    const { data } = scratch.getContext("2d").getImageData(0, 0, 400, 300);
    return data.some((value, index) => index % 4 === 0 && value < 200 && data[index + 3] > 0);
  };
  // Looking takes time from the page, so this leaves it alone for longer than it usually needs.
  await page.waitForTimeout(2500);
  await page.waitForFunction(isDrawn, null, { polling: 500 });
}
