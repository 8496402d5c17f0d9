// Frame time while panning and zooming: over a huge board, from 200% out to all of it, and panning
// over 20,000 strokes in one screen beside the real Excalidraw.

import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { at } from "../support/person.js";
import { until } from "../support/wait.js";
import { denseBoard, HUGE, inOneScreen, storedBoard } from "./boards.js";
import { frameTimes, summariseFrames } from "./frames.js";
import { hasDrawn, serveExcalidraw } from "./peer.js";
import { benchmark, FRAME_MS, median, SCREEN, spread } from "./support.js";

const RUNS = Number(process.env.RUNS ?? 3);
const CONTROL = 2;
const IN_VIEW = 20_000;

/**
 * Each leg pans once round a circle, and then zooms by some steps: out if they are positive.
 * Steps come once a frame, as from a trackpad, or else as soon as the last has been handled.
 */
async function journey({ page }, { legs, panSteps, isSteady, afterEachLeg }) {
  const [x, y] = [SCREEN.width / 2, SCREEN.height / 2];
  await page.mouse.move(x, y);
  const session = await page.context().newCDPSession(page);
  for (const zoomSteps of legs) {
    const pans = Array.from({ length: panSteps }, (_, step) => {
      const angle = (2 * Math.PI * step) / panSteps;
      return { deltaX: 30 * Math.cos(angle), deltaY: 30 * Math.sin(angle) };
    });
    const zoom = { deltaX: 0, deltaY: 4 * Math.sign(zoomSteps), modifiers: CONTROL };
    const sent = [];
    for (const step of [...pans, ...Array(Math.abs(zoomSteps)).fill(zoom)]) {
      sent.push(session.send("Input.dispatchMouseEvent", { type: "mouseWheel", x, y, ...step }));
      await (isSteady ? sleep(FRAME_MS) : sent.at(-1));
    }
    await Promise.all(sent);
    await afterEachLeg?.();
  }
}

async function measured(stage, person, route) {
  return summariseFrames(await frameTimes(stage, person, () => journey(person, route)));
}

/** A frame is as slow as the slower of the two threads that it passes through. */
function figure(runs) {
  const times = runs.map(({ cpu, compositor }) => Math.max(cpu.p95, compositor.p95));
  return { ms: median(times), spread: spread(times), runs };
}

async function overHugeBoard(stage) {
  const { link, middle, fitAll } = await storedBoard(stage, HUGE);
  const open = () => stage.join(at(link, ...middle, 2), { viewport: SCREEN });
  // A step zooms by 4%.
  const steps = Math.ceil(Math.log(2 / fitAll) / 0.04 / 4);
  const legs = [1, 1, 1, 1, -1, -1, -1, -1].map((outwards) => outwards * steps);

  // A first traveller checks the route.
  const [scout, zooms, runs] = [await open(), [], []];
  const afterEachLeg = async () => {
    await until("the view is drawn", async () => (await scout.state()) === "saved", 600_000);
    assert.ok((await scout.inkIn([660, 340, 600, 400])) > 1000, "the view is blank");
    zooms.push(await scout.page.locator("#zoom-reset").textContent());
  };
  await journey(scout, { legs, panSteps: 10, afterEachLeg });
  await scout.page.context().close();
  const route = { legs, panSteps: 60, isSteady: true };
  for (let run = 0; run < RUNS; run += 1) {
    const person = await open();
    runs.push(await measured(stage, person, route));
    await person.page.context().close();
  }
  return { ...figure(runs), zooms };
}

async function besideExcalidraw(stage) {
  const { link } = await denseBoard(stage, IN_VIEW);
  const peer = await serveExcalidraw(stage, inOneScreen(IN_VIEW));
  const person = await stage.join(at(link, 0, 0, 1), { viewport: SCREEN });
  const other = await stage.visit(peer.link, { viewport: SCREEN });
  await hasDrawn(other);
  // The peer is spared zooming, after which it takes over a minute to paint again. Steady steps
  // would all fall within one of its frames.
  const [route, ours, theirs] = [{ legs: [0], panSteps: 16 }, [], []];
  for (let run = 0; run < RUNS; run += 1) {
    ours.push(await measured(stage, person, route));
    theirs.push(await measured(stage, other, route));
  }
  return { ours: figure(ours), peer: figure(theirs) };
}

await benchmark("pan", async (stage) => {
  const [huge, inView] = [await overHugeBoard(stage), await besideExcalidraw(stage)];
  return {
    ours: huge.ms,
    peer: FRAME_MS,
    spread: { ours: huge.spread },
    unit: `p95 ms of a frame over ${HUGE} strokes; the peer is one frame at 60 Hz`,
    target: `under ${FRAME_MS} ms; and a tenth of Excalidraw's with 20,000 in view`,
    met: huge.ms < FRAME_MS && 10 * inView.ours.ms <= inView.peer.ms,
    detail: { huge, inView },
  };
});
