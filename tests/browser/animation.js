// Records the demo's tour as docs/images/demo.webp, from the real page on a real relay.
//
// The page's animation clock is moved on by hand, so the result is as smooth on any machine. It shows
// what the tour looks like, and not how fast anything is.

import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { launchChromium } from "./support/person.js";
import { findProgram, ROOT } from "./support/programs.js";
import { Stage } from "./support/stage.js";
import { until } from "./support/wait.js";

const STROKES = Number(process.env.STROKES ?? 1_000_000);
const WINDOW = { width: 960, height: 620 };
const FRAME_MS = 100;
const FRAMES = 145;
/** The first frame may wait for the tiles of the whole board. */
const PATIENCE = 300_000;
const MAX_BYTES = 2_000_000;
const OUTPUT = join(ROOT, "docs/images/demo.webp");

const encoder = findProgram("IMG2WEBP", "img2webp");
if (!encoder) throw new Error("img2webp is not installed; it is in the package webp");

/** Runs in the page. */
function stopClock() {
  window.shownTime = 0;
  Object.defineProperty(document.timeline, "currentTime", { get: () => window.shownTime });
}

async function record(stage, link, folder) {
  const visitor = await stage.visit("about:blank", { viewport: WINDOW });
  await visitor.page.addInitScript(stopClock);
  await visitor.page.goto(link);
  await visitor.page.getByText(/One board, .* objects/).waitFor();
  const files = [];
  for (let frame = 0; frame < FRAMES; frame += 1) {
    await visitor.nextFrame();
    await until("the frame is drawn", async () => (await visitor.state()) === "saved", PATIENCE);
    await visitor.nextFrame();
    files.push(join(folder, `${frame}.png`));
    await visitor.page.screenshot({ path: files.at(-1) });
    await visitor.page.evaluate((step) => (window.shownTime += step), FRAME_MS);
  }
  return files;
}

const folder = mkdtempSync(join(tmpdir(), "quadboard-"));
const browser = await launchChromium();
const stage = new Stage(browser);
try {
  const relay = await stage.startRelay();
  const links = stage.own(await relay.startDemo(STROKES, 24));
  const files = await record(stage, links.tour, folder);
  links.close();
  const quality = ["-lossy", "-q", "40", "-m", "4", "-d", String(FRAME_MS)];
  execFileSync(encoder, ["-kmax", "0", ...quality, ...files, "-o", OUTPUT]);
  const { size } = statSync(OUTPUT);
  if (size > MAX_BYTES) throw new Error(`docs/images/demo.webp is too large, at ${size} bytes`);
  process.stderr.write(`took docs/images/demo.webp, ${size} bytes\n`);
} finally {
  await stage.close();
  await browser.close();
  rmSync(folder, { recursive: true });
}
