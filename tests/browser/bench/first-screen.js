// From navigation until 1,000 strokes are on screen, beside the real Excalidraw with the same drawing.

import { at } from "../support/person.js";
import { onPort } from "../support/relay.js";
import { inOneScreen } from "./boards.js";
import { timeToPicture } from "./filmstrip.js";
import { hasDrawn, serveExcalidraw } from "./peer.js";
import { slowLink } from "./slow-link.js";
import { benchmark, isReady, median, noteWhenReady, SCREEN, spread } from "./support.js";

const RUNS = Number(process.env.RUNS ?? 5);
const SLOW = { megabits: 10, roundTripMs: 40 };

/** A new profile, whose browser process for the tab has had time to start. */
async function newVisitor(stage) {
  const person = await stage.visit("about:blank", { viewport: SCREEN });
  await person.page.addInitScript(noteWhenReady);
  await person.page.waitForTimeout(500);
  return person;
}

await benchmark("first-screen", async (stage) => {
  const drawing = inOneScreen(1000);
  const relay = await stage.startRelay();
  const peer = await serveExcalidraw(stage, drawing);
  const ports = { ours: relay.port, peer: peer.port };
  const slow = {
    ours: await slowLink(stage, relay.port, SLOW),
    peer: await slowLink(stage, peer.port, SLOW),
  };
  const times = { first: { ours: [], peer: [] }, cached: { ours: [], peer: [] } };
  const ready = { first: [], cached: [] };

  for (let run = 0; run < RUNS; run += 1) {
    // A board of its own, so that the relay has drawn nothing of it before.
    const { edit } = await relay.newBoard();
    await relay.import(edit, drawing);
    for (const [side, link] of Object.entries({ ours: at(edit, 0, 0, 1), peer: peer.link })) {
      const open = async (person, visit, port) => {
        const finished = () => (side === "ours" ? isReady(person) : hasDrawn(person));
        await person.page.goto("about:blank");
        const ms = await timeToPicture(stage, person, onPort(link, port), finished);
        times[visit]?.[side].push(ms);
        if (side === "ours") ready[visit]?.push(await isReady(person));
      };
      const [newcomer, regular] = [await newVisitor(stage), await newVisitor(stage)];
      await open(newcomer, "first", slow[side]);
      await newcomer.page.context().close();
      await open(regular, "to fill the cache", ports[side]);
      await open(regular, "cached", ports[side]);
      await regular.page.context().close();
    }
  }

  const figures = Object.entries(times).map(([visit, { ours, peer }]) => ({
    visit,
    ours: median(ours),
    peer: median(peer),
    spread: { ours: spread(ours), peer: spread(peer) },
    readyToDraw: { ms: median(ready[visit]), spread: spread(ready[visit]) },
  }));
  const [worst] = figures.toSorted((a, b) => b.ours / b.peer - a.ours / a.peer);
  return {
    ours: worst.ours,
    peer: worst.peer,
    spread: worst.spread,
    unit: `median ms until the drawing is on screen, on the ${worst.visit} visit, where we lead by less`,
    target: "half of Excalidraw's, cached and on a first visit",
    met: 2 * worst.ours <= worst.peer,
    detail: figures,
  };
});
