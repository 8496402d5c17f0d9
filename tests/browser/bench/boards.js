// Boards that take long to fill, and so are kept in target/bench/boards/ for the next run.

import assert from "node:assert/strict";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { scribbles } from "../support/elements.js";
import { onPort } from "../support/relay.js";
import { RESULTS, SCREEN } from "./support.js";

export const HUGE = Number(process.env.AT ?? 10_000_000);
const IMPORT_BATCH = 20_000;

/** One that the relay's benchmarks have filled: a square of screens with 1,000 strokes in each. */
export async function storedBoard(stage, strokes) {
  const folder = join(RESULTS, "boards", String(strokes));
  assert.ok(existsSync(join(folder, "link")), `first run: make bench-boards AT=${strokes}`);
  const relay = await stage.startRelay({ data: join(folder, "data") });
  const link = onPort(readFileSync(join(folder, "link"), "utf8").trim(), relay.port);
  const across = Math.floor(Math.sqrt(strokes / 1000));
  const middle = [SCREEN.width, SCREEN.height].map((side) => (side * across) / 2);
  return { relay, link, middle, fitAll: 1 / across };
}

export function inOneScreen(strokes, seed = 1) {
  const { width, height } = SCREEN;
  return scribbles(strokes, [-width / 2, -height / 2, width, height], 24, seed);
}

/** So many strokes in one screen round the origin. */
export async function denseBoard(stage, strokes) {
  const folder = join(RESULTS, "boards", `${strokes}-in-one-screen`);
  const note = join(folder, "link");
  const isFilled = existsSync(note);
  if (!isFilled) rmSync(folder, { recursive: true, force: true });
  const relay = await stage.startRelay({ data: join(folder, "data") });
  if (!isFilled) {
    const link = (await relay.newBoard()).edit;
    const batches = Math.ceil(strokes / IMPORT_BATCH);
    for (let batch = 1; batch <= batches; batch += 1) {
      await relay.import(link, inOneScreen(strokes / batches, batch));
    }
    writeFileSync(note, link);
  }
  return { relay, link: onPort(readFileSync(note, "utf8"), relay.port), middle: [0, 0] };
}
