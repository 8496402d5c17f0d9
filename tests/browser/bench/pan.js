// Frame time while panning and zooming: over a huge board, from 200% out to all of it, and over
// 20,000 strokes in one screen beside the real Excalidraw.

import assert from "node:assert/strict";
import { at } from "../support/person.js";
import { until } from "../support/wait.js";
import { denseBoard, HUGE, inOneScreen, storedBoard } from "./boards.js";
import { frameTimes, summariseFrames } from "./frames.js";
import { hasDrawn, serveExcalidraw } from "./peer.js";
import { benchmark, FRAME_MS, median, SCREEN, spread } from "./support.js";

const RUNS = Number(process.env.RUNS ?? 3);
const IN_VIEW = 20_000;

/** Each leg pans once round a circle, and then zooms by some steps: out if they are positive. */
async function journey(person, legs, panSteps, afterEachLeg) {
  const { mouse, keyboard } = person.page;
  await mouse.move(SCREEN.width / 2, SCREEN.height / 2);
  for (const zoomSteps of legs) {
    for (let step = 0; step < panSteps; step += 1) {
      const angle = (2 * Math.PI * step) / panSteps;
      await mouse.wheel(30 * Math.cos(angle), 30 * Math.sin(angle));
    }
    await keyboard.down("Control");
    for (let step = 0; step < Math.abs(zoomSteps); step += 1) {
      await mouse.wheel(0, 4 * Math.sign(zoomSteps));
    }
    await keyboard.up("Control");
    await afterEachLeg?.();
  }
}

async function measured(stage, person, ...route) {
  const frames = summariseFrames(await frameTimes(stage, person, () => journey(person, ...route)));
  await person.page.context().close();
  return frames;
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
  await journey(scout, legs, 10, async () => {
    await until("the view is drawn", async () => (await scout.state()) === "saved", 600_000);
    assert.ok((await scout.inkIn([660, 340, 600, 400])) > 1000, "the view is blank");
    zooms.push(await scout.page.locator("#zoom-reset").textContent());
  });
  await scout.page.context().close();
  for (let run = 0; run < RUNS; run += 1) runs.push(await measured(stage, await open(), legs, 40));
  return { ...figure(runs), zooms };
}

async function besideExcalidraw(stage) {
  const { link } = await denseBoard(stage, IN_VIEW);
  const peer = await serveExcalidraw(stage, inOneScreen(IN_VIEW));
  const [route, ours, theirs] = [[[4, -4], 12], [], []];
  for (let run = 0; run < RUNS; run += 1) {
    const person = await stage.join(at(link, 0, 0, 1), { viewport: SCREEN });
    ours.push(await measured(stage, person, ...route));
    const other = await stage.visit(peer.link, { viewport: SCREEN });
    await hasDrawn(other);
    theirs.push(await measured(stage, other, ...route));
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
