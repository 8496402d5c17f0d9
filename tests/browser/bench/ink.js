// Frame time while writing, on a full board and on an empty one.

import assert from "node:assert/strict";
import { at } from "../support/person.js";
import { inOneScreen } from "./boards.js";
import { frameTimes, summariseFrames } from "./frames.js";
import { benchmark, FRAME_MS, median, SCREEN, spread } from "./support.js";

const ROUNDS = 3;
/** 20,000 strokes come as tiles. 3,000 is about the most that a view holds as objects. */
const BOARDS = { empty: 0, objects: 3000, full: 20_000 };

async function write(person, round) {
  for (let word = 0; word < 5; word += 1) {
    const loops = (_, step) => [
      420 + 230 * word + 4 * step + 14 * Math.cos(step / 2),
      300 + 200 * round + 24 * Math.sin(step / 2),
    ];
    await person.drag(Array.from({ length: 50 }, loops));
  }
}

await benchmark("ink", async (stage) => {
  const relay = await stage.startRelay();
  const boards = [];
  for (const [name, strokes] of Object.entries(BOARDS)) {
    const link = (await relay.newBoard()).edit;
    if (strokes > 0) await relay.import(link, inOneScreen(strokes));
    const person = await stage.join(at(link, 0, 0), { viewport: SCREEN });
    assert.ok((await person.inkIn([0, 0, SCREEN.width, SCREEN.height])) >= 20 * strokes);
    boards.push({ name, strokes, link, person, frames: [] });
  }
  // In turns, so that a slow spell of the machine falls on all alike.
  for (let round = 0; round < ROUNDS; round += 1) {
    for (const { person, frames } of boards) {
      frames.push(await frameTimes(stage, person, () => write(person, round)));
      await person.settles();
    }
  }
  for (const { link, strokes } of boards) {
    assert.equal((await relay.elements(link)).length, strokes + 5 * ROUNDS);
  }

  const detail = Object.fromEntries(boards.map((b) => [b.name, summariseFrames(...b.frames)]));
  const [empty, , full] = boards.map((b) => b.frames.map((it) => summariseFrames(it).cpu.mean));
  const [ours, peer] = [median(full), median(empty)];
  return {
    ours,
    peer,
    spread: { ours: spread(full), peer: spread(empty) },
    unit: "mean ms of main-thread work a frame; the peer is an empty board",
    target: `within 1.2x of the peer, and p95 under ${FRAME_MS} ms`,
    met: ours <= 1.2 * peer && detail.full.cpu.p95 < FRAME_MS,
    detail,
  };
});
