// 200 formulas on the page and in each export, compared by pixels with KaTeX's picture of them.
// SHEETS=FOLDER keeps the pictures.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import katex from "katex";
import "katex/contrib/mhchem";
import { bring, stored } from "./support/editing.js";
import { at } from "./support/person.js";
import { findProgram, needs, ROOT } from "./support/programs.js";
import { quadboard } from "./support/relay.js";
import { scenario } from "./support/scenario.js";
import { until } from "./support/wait.js";

const FORMULAS = readFileSync(join(ROOT, "tests/browser/support/formulas.txt"), "utf8")
  .trim()
  .split("\n")
  .map((latex, index) => ({ latex, displayMode: index % 4 !== 3 }));
const CELL = { width: 400, height: 104 };
const COLUMNS = 8;
const SIZE = { width: COLUMNS * CELL.width, height: (FORMULAS.length / COLUMNS) * CELL.height };
const CORNERS = FORMULAS.map((_, index) => [
  (index % COLUMNS) * CELL.width,
  Math.floor(index / COLUMNS) * CELL.height,
]);
/** At which the author sees the whole sheet. */
const ZOOM = 0.3;
/** Of a formula's inked pixels, in percent. */
const MOST_UNLIKE = 3;
/** A browser puts a border on whole pixels, and ratex takes a shorter root sign in small type. */
const MOST_UNLIKE_FOR = {
  "\\boxed{x = 42}": 9,
  "\\gamma = \\frac{1}{\\sqrt{1 - v^2/c^2}}": 7,
};
const POPPLER = findProgram("PDFTOCAIRO", "pdftocairo");

function reference(formulas) {
  const cells = formulas.map(({ latex, displayMode }) => {
    return `<div>${katex.renderToString(latex, { displayMode, output: "html" })}</div>`;
  });
  return `<!doctype html><meta charset="utf-8">
    <link rel="stylesheet" href="file://${ROOT}/tests/node_modules/katex/dist/katex.css">
    <style>
      body { margin: 0; display: flex; flex-wrap: wrap; font-size: 20px; color: #1e1e1e }
      body > div { width: ${CELL.width}px; height: ${CELL.height}px; display: grid; place-content: center }
      .katex-display { margin: 0 }
      .katex { text-rendering: geometricPrecision }
    </style>${cells.join("")}`;
}

/**
 * Runs in a page. For each picture after the first, and each cell: the percentage of dark pixels
 * that have no ink within a pixel in the other picture, once their centres of ink are together.
 */
async function compare({ urls, corners, cell, size }) {
  const read = async (src) => {
    const image = Object.assign(new Image(), { src });
    await image.decode();
    const context = new OffscreenCanvas(size.width, size.height).getContext("2d");
    context.drawImage(image, 0, 0);
    const { data } = context.getImageData(0, 0, size.width, size.height);
    const ink = (at) => 255 - Math.min(data[4 * at], data[4 * at + 1], data[4 * at + 2]);
    const cells = corners.map(([left, top]) => {
      const dark = [];
      let [sum, x, y] = [0, 0, 0];
      for (let row = top; row < top + cell.height; row += 1) {
        for (let column = left; column < left + cell.width; column += 1) {
          const amount = ink(row * size.width + column);
          if (amount === 0) continue;
          [sum, x, y] = [sum + amount, x + amount * column, y + amount * row];
          if (amount > 110) dark.push(row * size.width + column);
        }
      }
      return { dark, x: x / sum, y: y / sum };
    });
    return { ink, cells };
  };
  const near = [-1, 0, 1].flatMap((y) => [-1, 0, 1].map((x) => y * size.width + x));
  const strays = (dark, { ink }, shift) =>
    dark.filter((at) => !near.some((step) => ink(at + shift + step) > 30)).length;
  const [theirs, ...pictures] = await Promise.all(urls.map(read));
  return pictures.map((ours) =>
    ours.cells.map((own, index) => {
      const other = theirs.cells[index];
      if (own.dark.length < 20) return 100;
      const shift = Math.round(other.y - own.y) * size.width + Math.round(other.x - own.x);
      const counts = near.map(
        (step) => strays(own.dark, theirs, shift + step) + strays(other.dark, ours, -shift - step),
      );
      return (100 * Math.min(...counts)) / (own.dark.length + other.dark.length);
    }),
  );
}

/** The sheet as a PNG, a band at a time: a window that held all of it would be slow to paint. */
async function seenByAViewer(stage, link) {
  const viewport = { width: SIZE.width, height: SIZE.height / 5 };
  const viewer = await stage.join(at(link, SIZE.width / 2, viewport.height / 2), { viewport });
  const sheet = await viewer.page.evaluateHandle(
    (size) => Object.assign(document.createElement("canvas"), size),
    SIZE,
  );
  for (let top = 0; top < SIZE.height; top += viewport.height) {
    if (top > 0) await viewer.pan(0, viewport.height);
    await until("the view has moved", () => viewer.place()?.[1] === top + viewport.height / 2);
    await viewer.settles();
    await sheet.evaluate((canvas, top) => {
      canvas.getContext("2d").drawImage(document.getElementById("settled-layer"), 0, top);
    }, top);
  }
  return Buffer.from(
    (await sheet.evaluate((canvas) => canvas.toDataURL())).split(",")[1],
    "base64",
  );
}

scenario(
  "200 formulas look as KaTeX sets them, on the page and in each export",
  async ({ stage, relay, links, t }) => {
    assert.equal(FORMULAS.length, 200);
    const viewport = { width: ZOOM * SIZE.width, height: ZOOM * SIZE.height };
    const a = await stage.join(at(links.edit, SIZE.width / 2, SIZE.height / 2, ZOOM), { viewport });
    // A formula is centred on where it is dropped only once the typesetter is there.
    await bring(a, "drop", { text: "$x$" });
    await stored(relay, links.edit, "a formula has outlines", (all) => all.length === 2);
    await a.keys("Control+z");
    const drops = FORMULAS.map(({ latex, displayMode }, index) => ({
      text: displayMode ? `$$${latex}$$` : `$${latex}$`,
      clientX: ZOOM * (CORNERS[index][0] + CELL.width / 2),
      clientY: ZOOM * (CORNERS[index][1] + CELL.height / 2),
    }));
    await a.page.evaluate((drops) => {
      for (const { text, ...place } of drops) {
        const dataTransfer = new DataTransfer();
        dataTransfer.setData("text/plain", text);
        const event = new DragEvent("drop", { bubbles: true, dataTransfer, ...place });
        document.getElementById("surface").dispatchEvent(event);
      }
    }, drops);
    await a.settles();
    const page = await seenByAViewer(stage, links.view);

    const judge = (await stage.visit("about:blank", { viewport: SIZE })).page;
    const photograph = async (file) => {
      await judge.goto(`file://${file}`);
      await judge.evaluate(() => document.fonts.ready);
      return judge.screenshot();
    };
    const exported = async (format) => {
      const file = join(relay.folder, `formulas.${format}`);
      const flags = ["--region", `0,0,${SIZE.width},${SIZE.height}`, "--scale", "1"];
      const link = links.view.replace(/^http:\/\/[^/]+/, relay.base);
      await quadboard("export", link, "-o", file, ...flags);
      return file;
    };
    // The comparison can fail: in the second formula, KaTeX is given one exponent too few.
    const planted = { ...FORMULAS[1], latex: "a^2 + b^2 = c" };
    writeFileSync(join(relay.folder, "katex.html"), reference(FORMULAS));
    const poppler = ["-png", "-r", "96", "-singlefile", await exported("pdf"), "-"];
    const pictures = {
      katex: await photograph(join(relay.folder, "katex.html")),
      page,
      svg: await photograph(await exported("svg")),
      png: readFileSync(await exported("png")),
      pdf: execFileSync(POPPLER, poppler, { maxBuffer: 1 << 26 }),
    };
    for (const [name, png] of process.env.SHEETS ? Object.entries(pictures) : []) {
      mkdirSync(process.env.SHEETS, { recursive: true });
      writeFileSync(join(process.env.SHEETS, `formulas-${name}.png`), png);
    }
    await judge.setViewportSize({ width: SIZE.width, height: CELL.height });
    writeFileSync(join(relay.folder, "planted.html"), reference([FORMULAS[0], planted]));
    const wrong = await photograph(join(relay.folder, "planted.html"));
    await judge.goto("about:blank");
    const differences = (pngs, corners, size) => {
      const urls = pngs.map((png) => `data:image/png;base64,${png.toString("base64")}`);
      return judge.evaluate(compare, { urls, corners, cell: CELL, size });
    };

    const shares = await differences(Object.values(pictures), CORNERS, SIZE);
    const faults = shares.flatMap((found, picture) => {
      const name = Object.keys(pictures)[picture + 1];
      const sorted = found.toSorted((a, b) => a - b).map((share) => share.toFixed(1));
      t.diagnostic(`${name}: median ${sorted[100]}%, worst ${sorted.slice(-3).join("%, ")}%`);
      const listed = (share, index) => `${name}, ${share.toFixed(1)}%: ${FORMULAS[index].latex}`;
      const most = (index) => MOST_UNLIKE_FOR[FORMULAS[index].latex] ?? MOST_UNLIKE;
      return found.flatMap((share, index) => (share > most(index) ? listed(share, index) : []));
    });
    assert.deepEqual(faults, []);
    const row = { width: SIZE.width, height: CELL.height };
    const [[right, lacking]] = await differences([wrong, pictures.page], CORNERS.slice(0, 2), row);
    t.diagnostic(`planted: ${lacking.toFixed(1)}%`);
    assert.ok(right <= MOST_UNLIKE && lacking > MOST_UNLIKE);
  },
  needs(POPPLER, "Poppler"),
);
