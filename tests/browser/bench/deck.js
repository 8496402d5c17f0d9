// How soon a viewer sees the first page of a PDF, and what a lecture on it costs its followers.

import { execFileSync } from "node:child_process";
import { saveDeck, slide } from "../support/deck.js";
import { press } from "../support/lesson.js";
import { at } from "../support/person.js";
import { until } from "../support/wait.js";
import { benchmark, median, SCREEN, spread } from "./support.js";

const [PAGES, SLIDES, FOLLOWERS, RUNS] = [100, 20, 1000, 5];
const MAX_BYTES = 300_000;
const PICTURE = /\/pages\/[^/]+\/(\d+)\?/;

function lecture() {
  const points = (nth) => [
    `Each swing keeps ${99 - nth}% of the energy of the one before`,
    "The envelope is an exponential, and the period hardly changes",
    "Double the damping, and the motion dies in half the time",
  ];
  return Array.from({ length: PAGES }, (_, nth) => slide(`Case ${nth + 1}`, points(nth), nth / 20));
}

function timeOfPoppler(file, ...flags) {
  const started = performance.now();
  execFileSync("pdftoppm", [...flags, "-scale-to", String(SCREEN.width), file], {
    stdio: "ignore",
  });
  return performance.now() - started;
}

/** From the start of the command until the frame after the picture, on a board of its own. */
async function timeToFirstPage(stage, relay, file) {
  const links = await relay.newBoard();
  const viewer = await stage.join(at(links.view, 640, 360, 1.5), { viewport: SCREEN });
  const seen = viewer.page.evaluate(() => {
    const { drawImage } = CanvasRenderingContext2D.prototype;
    return new Promise((done) => {
      CanvasRenderingContext2D.prototype.drawImage = function (source, ...place) {
        if (source instanceof HTMLImageElement) requestAnimationFrame(() => done(Date.now()));
        return drawImage.call(this, source, ...place);
      };
    });
  });
  await viewer.nextFrame();
  const started = Date.now();
  await relay.import(links.edit, file);
  const ms = (await seen) - started;
  await viewer.page.close();
  return ms;
}

async function picturesDrawn(relay) {
  const metrics = await (await fetch(`${relay.base}/metrics`)).text();
  return Number(metrics.match(/^quadboard_pdf_pictures_drawn_total (\d+)/m)[1]);
}

/** One follower is a real page. The rest ask for each picture that it asks for, as it does. */
async function follow(stage, relay, file) {
  const links = await relay.newBoard();
  await relay.import(links.edit, file);
  const before = await picturesDrawn(relay);
  const [asked, crowds, bytes] = [new Set(), [], new Map()];
  const pathOf = (request) => request.url().replace(/^\w+:\/\/[^/]+/, "");
  const open = async (link, listen) => {
    const person = await stage.visit("about:blank", { viewport: SCREEN });
    person.page.on("request", (it) => PICTURE.test(it.url()) && asked.add(pathOf(it)));
    listen?.(person.page);
    await person.page.goto(at(link, 640, 360, 1.5));
    await person.settles();
    return person;
  };
  const teacher = await open(links.owner);
  const follower = await open(links.view, (page) => {
    page.on("request", (request) => {
      if (!PICTURE.test(request.url())) return;
      const headers = { authorization: request.headers().authorization.split(".")[0] };
      const get = async () => {
        const response = await fetch(relay.base + pathOf(request), { headers });
        if (!response.ok) throw new Error(await response.text());
        await response.arrayBuffer();
      };
      crowds.push(Promise.all(Array.from({ length: FOLLOWERS - 1 }, get)));
    });
    page.on("requestfinished", async (request) => {
      const index = request.url().match(PICTURE)?.[1];
      if (!index) return;
      const sizes = request.sizes();
      crowds.push(sizes);
      const { responseBodySize } = await sizes;
      bytes.set(Number(index), (bytes.get(Number(index)) ?? 0) + responseBodySize);
    });
  });

  await press(teacher, "Lesson", "Present");
  let held = 0;
  for (let index = 1; index <= SLIDES; index += 1) {
    await until("the next slide is here", () => bytes.has(index), 3000).catch(() => {});
    await Promise.all(crowds);
    held += Number(bytes.has(index));
    await teacher.keys("ArrowRight");
    await follower.settles();
  }
  await Promise.all(crowds);
  await teacher.settles();
  follower.page.removeAllListeners();
  await Promise.all(crowds);
  return {
    followers: FOLLOWERS,
    slides: SLIDES,
    picturesAskedFor: asked.size,
    picturesDrawn: (await picturesDrawn(relay)) - before,
    mostBytesForASlide: Math.max(...bytes.values()),
    slidesHeldAhead: held,
  };
}

await benchmark("deck", async (stage) => {
  const relay = await stage.startRelay();
  const file = process.env.DECK ?? (await saveDeck(stage, relay, lecture()));
  const times = { ours: [], peer: [] };
  for (let run = 0; run < RUNS; run += 1) {
    times.ours.push(await timeToFirstPage(stage, relay, file));
    times.peer.push(timeOfPoppler(file));
  }
  const [ours, peer] = [median(times.ours), median(times.peer)];
  const lesson = await follow(stage, relay, file);
  const isCheap =
    lesson.picturesDrawn <= lesson.picturesAskedFor &&
    lesson.mostBytesForASlide < MAX_BYTES &&
    lesson.slidesHeldAhead === SLIDES;
  return {
    ours,
    peer,
    spread: { ours: spread(times.ours), peer: spread(times.peer) },
    unit: "ms until a viewer sees the first page; the peer is pdftoppm on the whole deck",
    target: "a fifth; each picture drawn once, under 300 kB a slide, and the next one held",
    met: 5 * ours <= peer && isCheap,
    detail: { times, popplerToPngMs: timeOfPoppler(file, "-png"), lesson },
  };
});
