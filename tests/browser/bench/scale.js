// Bytes and time until the first screen is painted, on a huge board and on a small one.
// The page itself is in the browser's cache, and is measured by `size`. Nothing of the board is.

import { at } from "../support/person.js";
import { onPort } from "../support/relay.js";
import { Wire } from "../support/wire.js";
import { denseBoard, HUGE, storedBoard } from "./boards.js";
import { timeToPicture } from "./filmstrip.js";
import { benchmark, isReady, median, noteWhenReady, SCREEN, spread } from "./support.js";

const RUNS = Number(process.env.RUNS ?? 5);

async function firstScreen(stage, { relay, link, middle }, zoom) {
  const wire = stage.own(await Wire.start(relay.port));
  const person = await stage.visit(onPort(relay.home, wire.port), { viewport: SCREEN });
  await person.page.getByRole("button", { name: "New board" }).waitFor();
  await person.page.goto("about:blank");
  await person.page.addInitScript(noteWhenReady);
  // They load after the first screen, so their bytes are no part of it. Routing would end caching.
  const session = await person.page.context().newCDPSession(person.page);
  await session.send("Network.enable");
  await session.send("Network.setBlockedURLs", { urls: ["*/modules-*"] });
  const before = wire.received;
  const place = at(onPort(link, wire.port), ...middle, zoom);
  const ms = await timeToPicture(stage, person, place, () => isReady(person));
  const run = { ms, readyMs: await isReady(person), bytes: wire.received - before };
  await person.page.context().close();
  return run;
}

await benchmark("scale", async (stage) => {
  const [small, huge] = [await storedBoard(stage, 1000), await storedBoard(stage, HUGE)];
  const zooms = [1, 0.6, 0.3, 0.1, 0.03].filter((zoom) => zoom > huge.fitAll);
  const views = [
    ["1,000 strokes", small, 1],
    ...zooms.map((zoom) => [`${HUGE} at ${100 * zoom}%`, huge, zoom]),
    [`all of ${HUGE}`, huge, huge.fitAll],
    ["200,000 in one screen", await denseBoard(stage, 200_000), 1],
  ].map(([name, board, zoom]) => ({ name, board, zoom, runs: [] }));

  // The first round is reported apart: in it the relay may be drawing tiles that nobody has wanted.
  for (let round = 0; round <= RUNS; round += 1) {
    for (const { board, zoom, runs } of views) runs.push(await firstScreen(stage, board, zoom));
  }
  const detail = views.map(({ name, runs: [first, ...runs] }) => {
    const times = runs.map((run) => run.ms);
    const bytes = Math.max(...runs.map((run) => run.bytes));
    const readyMs = median(runs.map((run) => run.readyMs));
    return { name, bytes, ms: median(times), spread: spread(times), readyMs, first };
  });
  const [baseline] = detail;
  const [slowest] = detail.slice(1, -1).sort((a, b) => b.ms - a.ms);
  return {
    ours: slowest.ms,
    peer: baseline.ms,
    spread: { ours: slowest.spread, peer: baseline.spread },
    unit: `median ms to the first screen of ${slowest.name}, the slowest zoom; the peer has 1,000 strokes`,
    target: "within 1.2x of the peer, and under 1 MB in every view",
    met: slowest.ms <= 1.2 * baseline.ms && detail.every((view) => view.bytes < 1e6),
    detail,
  };
});
