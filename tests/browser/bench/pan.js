// Frame time while panning and zooming over a million strokes, from 200% out to all of them.

import assert from "node:assert/strict";
import { at } from "../support/person.js";
import { until } from "../support/wait.js";
import {
  benchmark,
  FRAME_MS,
  filledBoard,
  frameTimes,
  SCREEN,
  summariseFrames,
} from "./support.js";

async function journey(person, afterEachLeg) {
  const { mouse, keyboard } = person.page;
  await mouse.move(SCREEN.width / 2, SCREEN.height / 2);
  for (const outwards of [1, 1, 1, 1, 1, -1, -1, -1, -1, -1]) {
    for (let step = 0; step < 60; step += 1) {
      await mouse.wheel(30 * Math.cos(step / 9.55), 30 * Math.sin(step / 9.55));
    }
    await keyboard.down("Control");
    for (let step = 0; step < 20; step += 1) await mouse.wheel(0, 4 * outwards);
    await keyboard.up("Control");
    await afterEachLeg?.();
  }
}

await benchmark("pan", async (stage) => {
  const { link } = await filledBoard(stage, 1_000_000, 32);

  // A first traveller checks the route, and waits until the relay has built the tiles along it.
  const scout = await stage.join(at(link, 0, 0, 2), { viewport: SCREEN });
  const zooms = [];
  await journey(scout, async () => {
    await until("the view is drawn", async () => (await scout.state()) === "saved", 1_800_000);
    assert.ok((await scout.inkIn([660, 340, 600, 400])) > 1000, "the view is blank");
    zooms.push(await scout.page.locator("#zoom-reset").textContent());
  });
  await scout.page.close();

  const person = await stage.join(at(link, 0, 0, 2), { viewport: SCREEN });
  const detail = summariseFrames(await frameTimes(stage, person, () => journey(person)));
  await person.keys("x");
  await person.nextFrame();
  return {
    ours: detail.cpu.p95,
    peer: FRAME_MS,
    unit: "p95 ms of main-thread work a frame; the peer is one frame at 60 Hz",
    target: `under ${FRAME_MS} ms`,
    met: detail.cpu.p95 < FRAME_MS,
    detail: { ...detail, zooms, memory: await person.page.locator("#xray-memory").textContent() },
  };
});
