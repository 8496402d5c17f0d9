import assert from "node:assert/strict";
import { scribbles, stroke } from "./support/elements.js";
import { at, countInk, line } from "./support/person.js";
import { scenario } from "./support/scenario.js";
import { until } from "./support/wait.js";

const LONER = [1000, 600];

/** A board too full to send: dense writing round the origin, and one stroke by itself. */
async function openFullBoard({ stage, relay, links }) {
  const loner = stroke(line([1300, 960], [1580, 960]), { strokeWidth: 8, id: "loner" });
  await relay.import(links.edit, [...scribbles(7000, [-1200, -700, 2400, 1400], 30), loner]);
  const a = await stage.joinOverWire(at(links.edit, 0, 0, 0.25));
  await a.keys("x");
  await until("tiles stand in for cells", async () => {
    return Number(await a.page.locator("#xray-overview").textContent()) > 0;
  });
  await a.keys("x");
  await a.seesInkAt(LONER);
  return a;
}

/** Runs in the page: notes the least ink that any frame has in the middle of the window. */
function watchForBlankFrames() {
  window.leastInk = Number.POSITIVE_INFINITY;
  const look = () => {
    const inked = window.countInk({ box: [490, 260, 300, 200], layers: ["settled-layer"] });
    window.leastInk = Math.min(window.leastInk, inked);
    requestAnimationFrame(look);
  };
  look();
}

scenario("a full board zooms with no blank frame, and edits through its tiles", async (given) => {
  const a = await openFullBoard(given);
  const overview = await a.inkIn([490, 260, 300, 200]);

  await a.page.evaluate(`window.countInk = ${countInk}; 0`);
  await a.page.evaluate(watchForBlankFrames);
  await a.page.mouse.move(640, 360);
  await a.page.keyboard.down("Control");
  for (const direction of [-1, 1]) {
    for (let step = 0; step < 12; step += 1) await a.page.mouse.wheel(0, 60 * direction);
    await a.settles();
  }
  await a.page.keyboard.up("Control");
  const least = await a.page.evaluate(() => window.leastInk);
  assert.ok(least > overview / 8, `a frame had ${least} inked pixels, not ${overview}`);

  await a.page.goto(at(a.page.url(), 0, 0, 0.25));
  await a.settles();
  await a.keys("e");
  await a.drag(line([LONER[0], LONER[1] - 20], [LONER[0], LONER[1] + 20]));
  await a.seesPaperAt(LONER);
  await a.keys("Control+z");
  await a.seesInkAt(LONER, ["settled-layer"]);
});

/** Runs in the page, before its own script. */
function noteInkWhenFirstSaved() {
  new MutationObserver(([{ target }]) => {
    if (target.dataset.state !== "saved" || window.inkWhenSaved !== undefined) return;
    const probe = new OffscreenCanvas(300, 200).getContext("2d");
    probe.drawImage(document.getElementById("settled-layer"), -490, -260);
    window.inkWhenSaved = probe.getImageData(0, 0, 300, 200).data.filter((v) => v < 200).length;
  }).observe(document, { subtree: true, attributeFilter: ["data-state"] });
}

scenario("a board is not called loaded before its tiles are on screen", async (given) => {
  const a = await openFullBoard(given);
  await a.page.addInitScript(noteInkWhenFirstSaved);
  // With few frames, news from the relay gets ahead of the painting.
  await a.page.addInitScript(() => {
    window.requestAnimationFrame = (paint) => setTimeout(() => paint(performance.now()), 300);
  });
  await a.page.reload();
  await a.settles();
  assert.ok((await a.page.evaluate(() => window.inkWhenSaved)) > 1000);
});
