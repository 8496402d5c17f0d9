// The page, and each kind of export as another program shows it, compared by pixels.
// SHEETS=FOLDER keeps the pictures.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { bring } from "./support/editing.js";
import { text } from "./support/elements.js";
import { at } from "./support/person.js";
import { findProgram, needs } from "./support/programs.js";
import { quadboard } from "./support/relay.js";
import { scenario } from "./support/scenario.js";
import { COLUMNS, cornerOf, drawPictures, SQUARE, sheet } from "./support/sheet.js";
import { until } from "./support/wait.js";

const SIZE = { width: COLUMNS * SQUARE.width, height: 7 * SQUARE.height };
/** Of a square's marked pixels, in percent. */
const MOST_UNLIKE = 3;
/** The relay sets HTML as plain words, which lie up to a pixel from where a browser has them. */
const MOST_UNLIKE_FOR = { "svg with html": 8 };

const POPPLER = findProgram("PDFTOCAIRO", "pdftocairo");
const FONTS = findProgram("FC_LIST", "fc-list") && execFileSync("fc-list", [":", "family"]);
const HAS_FONTS = ["Color Emoji", "Sans CJK", "Sans Tamil"].every((name) =>
  FONTS?.includes(`Noto ${name}`),
);

/**
 * Runs in a page. For each square: the percentage of its marked pixels whose colour the other
 * picture has nowhere within a pixel. That allows for smoothing, which no two programs do alike.
 */
async function compare({ urls, corners, square, size }) {
  const [one, other] = await Promise.all(
    urls.map(async (src) => {
      const image = Object.assign(new Image(), { src });
      await image.decode();
      const context = new OffscreenCanvas(size.width, size.height).getContext("2d");
      context.drawImage(image, 0, 0);
      return context.getImageData(0, 0, size.width, size.height).data;
    }),
  );
  const TOLERANCE = 48;
  const near = [-1, 0, 1].flatMap((y) => [-1, 0, 1].map((x) => 4 * (y * size.width + x)));
  const strays = (from, to, at) => {
    if (Math.abs(from[at] - to[at]) <= TOLERANCE) return false;
    const around = near.map((step) => to[at + step]);
    return from[at] < Math.min(...around) - TOLERANCE || from[at] > Math.max(...around) + TOLERANCE;
  };
  return corners.map(([left, top]) => {
    let [marked, unlike] = [0, 0];
    for (let y = top + 1; y < top + square.height - 1; y += 1) {
      for (let x = left + 1; x < left + square.width - 1; x += 1) {
        const at = 4 * (y * size.width + x);
        const any = (test) => test(at, 0) || test(at + 1, 1) || test(at + 2, 2);
        marked += any((at, channel) => Math.abs(one[at] - one[channel]) > TOLERANCE);
        unlike += any((at) => strays(one, other, at) || strays(other, one, at));
      }
    }
    // A square that is blank on the page proves nothing.
    return marked < 50 ? 100 : (100 * unlike) / marked;
  });
}

/** The board as a PNG's bytes, by way of one kind of export. */
async function exported({ relay, link, judge }, format, theme) {
  const file = join(relay.folder, `sheet.${format}`);
  const flags = ["--region", `0,0,${SIZE.width},${SIZE.height}`, "--scale", "1"];
  if (theme === "dark") flags.push("--dark");
  await quadboard("export", link.replace(/^http:\/\/[^/]+/, relay.base), "-o", file, ...flags);
  if (format === "pdf")
    return execFileSync(POPPLER, ["-png", "-r", "96", "-singlefile", file, "-"]);
  if (format === "png") return readFileSync(file);
  await judge.goto(`file://${file}`);
  await judge.evaluate(() => document.fonts.ready);
  const shot = await judge.screenshot();
  await judge.goto("about:blank");
  return shot;
}

function keep(name, png) {
  if (!process.env.SHEETS) return;
  mkdirSync(process.env.SHEETS, { recursive: true });
  writeFileSync(join(process.env.SHEETS, `${name}.png`), png);
}

scenario(
  "every object, picture format and script looks the same on the page and in each export",
  async ({ stage, relay, links, t }) => {
    const judge = (await stage.visit("about:blank", { viewport: SIZE })).page;
    const { names, file, avif } = sheet(await judge.evaluate(drawPictures));
    writeFileSync(join(relay.folder, "sheet.excalidraw"), file);
    await relay.import(links.edit, join(relay.folder, "sheet.excalidraw"));
    const a = await stage.join(at(links.edit, SIZE.width / 2, SIZE.height / 2), { viewport: SIZE });
    const [x, y] = cornerOf(names.indexOf("avif"));
    await bring(a, "drop", { files: [avif], at: [x + 100, y + 60] });
    await a.seesInkAt([x + 100, y + 60], ["settled-layer"]);

    const given = { relay, link: links.edit, judge };
    const corners = names.map((_, index) => cornerOf(index));
    const differences = async (page, png) => {
      const urls = [page, `data:image/png;base64,${png.toString("base64")}`];
      const shares = await judge.evaluate(compare, { urls, corners, square: SQUARE, size: SIZE });
      return names.map((name, index) => [name, shares[index]]).sort((a, b) => b[1] - a[1]);
    };
    const listed = (found) =>
      found.map(([name, share]) => `${name} ${share.toFixed(1)}%`).join(", ");
    const tooUnlike = (found) =>
      found.filter(([name, share]) => share > (MOST_UNLIKE_FOR[name] ?? MOST_UNLIKE));

    const faults = [];
    let page;
    for (const colorScheme of ["light", "dark"]) {
      await a.settles();
      await a.page.emulateMedia({ colorScheme });
      await a.page.reload();
      await a.settles();
      await until("every picture is shown", () => a.hasInkAt([x + 100, y + 60]));
      page = await a.picture();
      keep(`page-${colorScheme}`, Buffer.from(page.split(",")[1], "base64"));
      for (const format of ["svg", "png", "pdf"]) {
        const png = await exported(given, format, colorScheme);
        keep(`${format}-${colorScheme}`, png);
        const found = await differences(page, png);
        t.diagnostic(`${format}, ${colorScheme}: ${listed(found.slice(0, 4))}`);
        faults.push(...tooUnlike(found).map((it) => `${format}, ${colorScheme}: ${listed([it])}`));
      }
    }
    assert.deepEqual(faults, []);

    // The comparison can fail: one small letter that the page's picture lacks is found.
    const [left, top] = cornerOf(names.indexOf("arabic"));
    await relay.import(links.edit, [text(left + 20, top + 90, "د", { fontSize: 28, width: 0 })]);
    const planted = tooUnlike(await differences(page, await exported(given, "png", "dark")));
    t.diagnostic(`planted: ${listed(planted)}`);
    assert.deepEqual(
      planted.map(([name]) => name),
      ["arabic"],
    );
  },
  needs(POPPLER && HAS_FONTS, "Poppler or one of Noto's core, CJK and colour emoji fonts"),
);
