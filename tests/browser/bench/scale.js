// Bytes and time until the first screen is drawn, on huge boards and on a small one.
// The page itself is in the browser's cache, and is measured by `size`. Nothing of the board is.

import assert from "node:assert/strict";
import { at } from "../support/person.js";
import { onPort } from "../support/relay.js";
import { until } from "../support/wait.js";
import { Wire } from "../support/wire.js";
import { benchmark, filledBoard, percentile, SCREEN } from "./support.js";

const RUNS = 5;
const FIT_ALL = 1 / 34;

/** Runs in the page, before its own script. */
function noteWhenDrawn() {
  new MutationObserver(([{ target }]) => {
    if (target.dataset.state === "saved") window.drawnAt ??= performance.now();
  }).observe(document, { subtree: true, attributeFilter: ["data-state"] });
}

async function firstScreen(stage, { relay, link }, zoom) {
  const wire = stage.own(await Wire.start(relay.port));
  const person = await stage.visit(onPort(relay.home, wire.port), { viewport: SCREEN });
  await person.page.getByRole("button", { name: "New board" }).waitFor();
  await person.page.addInitScript(noteWhenDrawn);
  // They load after the first screen, so their bytes are no part of it. Routing would end caching.
  const session = await person.page.context().newCDPSession(person.page);
  await session.send("Network.enable");
  await session.send("Network.setBlockedURLs", { urls: ["*/modules-*"] });
  const before = wire.received;
  await person.page.goto(at(onPort(link, wire.port), 0, 0, zoom));
  const drawnAt = () => person.page.evaluate(() => window.drawnAt);
  const ms = await until("the first screen is drawn", drawnAt, 1_800_000);
  const bytes = wire.received - before;
  for (const corner of [
    [200, 100],
    [1320, 100],
    [200, 680],
    [1320, 680],
  ]) {
    assert.ok((await person.inkIn([...corner, 400, 300])) > 100, `no ink at ${corner}, ${zoom}`);
  }
  await person.page.context().close();
  return { ms, bytes };
}

await benchmark("scale", async (stage) => {
  const small = await filledBoard(stage, 1000, 1);
  const million = await filledBoard(stage, 1_000_000, 32);
  const dense = await filledBoard(stage, 200_000, 1);
  const views = [
    ["1,000 strokes", small, 1],
    ["a million at 100%", million, 1],
    ["a million at 60%", million, 0.6],
    ["a million at 30%", million, 0.3],
    ["a million at 10%", million, 0.1],
    ["a million at fit-all", million, FIT_ALL],
    ["200,000 in one screen", dense, 1],
  ].map(([name, board, zoom]) => ({ name, board, zoom, runs: [] }));

  // The first round is reported apart: in it the relay may still be building tiles.
  for (let round = 0; round <= RUNS; round += 1) {
    for (const { board, zoom, runs } of views) runs.push(await firstScreen(stage, board, zoom));
  }
  const detail = views.map(({ name, runs: [first, ...runs] }) => ({
    name,
    bytes: Math.max(...runs.map((run) => run.bytes)),
    ms: percentile(
      runs.map((run) => run.ms),
      0.5,
    ),
    first,
  }));
  const [baseline, atFullSize, , , , atFitAll] = detail;
  const ours = Math.max(atFullSize.ms, atFitAll.ms);
  return {
    ours,
    peer: baseline.ms,
    unit: "median ms to the first screen, the slower of 100% and fit-all; the peer has 1,000 strokes",
    target: "within 1.5x of the peer, and under 1 MB in every view",
    met: ours <= 1.5 * baseline.ms && detail.every((view) => view.bytes < 1e6),
    detail,
  };
});
