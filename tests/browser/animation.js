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
const FRAMES = 135;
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

async function drawn(person) {
  await person.nextFrame();
  await until("the frame is drawn", async () => (await person.state()) === "saved", PATIENCE);
  await person.nextFrame();
}

async function arrive(stage, link) {
  const person = await stage.visit("about:blank", { viewport: WINDOW });
  await person.page.addInitScript(stopClock);
  await person.page.goto(link);
  await person.page.getByText(/One board, .* objects/).waitFor();
  await drawn(person);
  return person;
}

// The X-ray counts in real time, and from afar the bots keep changing the tiles. So someone else waits
// for the first tiles, and one picture stands for all of the first stop.
async function record(stage, link, folder) {
  await (await arrive(stage, link)).page.close();
  const visitor = await arrive(stage, link);
  const files = [];
  for (let frame = 0; frame < FRAMES; frame += 1) {
    if (frame > 0 && (await visitor.page.getByText("One board").isVisible())) {
      files.push(files[0]);
    } else {
      await drawn(visitor);
      files.push(join(folder, `${frame}.png`));
      await visitor.page.screenshot({ path: files.at(-1) });
    }
    await visitor.page.evaluate((step) => (window.shownTime += step), FRAME_MS);
    await visitor.nextFrame();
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
  const quality = ["-lossy", "-q", "72", "-m", "4", "-d", String(FRAME_MS)];
  // Whole frames now and then clear the smudges that lossy differences leave.
  execFileSync(encoder, ["-kmin", "5", "-kmax", "9", ...quality, ...files, "-o", OUTPUT]);
  const { size } = statSync(OUTPUT);
  if (size > MAX_BYTES) throw new Error(`docs/images/demo.webp is too large, at ${size} bytes`);
  process.stderr.write(`took docs/images/demo.webp, ${size} bytes\n`);
} finally {
  await stage.close();
  await browser.close();
  rmSync(folder, { recursive: true });
}
