// Takes the pictures in docs/images/, of the real page on a real relay.

import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { saveDeck, slide } from "./support/deck.js";
import { element, stroke, text } from "./support/elements.js";
import { at, launchChromium } from "./support/person.js";
import { ROOT } from "./support/programs.js";
import { Stage } from "./support/stage.js";

const DESKTOP = { viewport: { width: 1360, height: 800 } };
const PHONE = { viewport: { width: 390, height: 800 }, hasTouch: true, isMobile: true };
const [BLUE, RED, GREEN] = ["#1971c2", "#e03131", "#2f9e44"];
const SKETCHY = { strokeWidth: 2, roughness: 1, fillStyle: "solid" };

function trace(steps, place) {
  return Array.from({ length: steps + 1 }, (_, step) => place(step / steps));
}

function arrow([x, y], ...through) {
  const points = [[0, 0], ...through.map((point) => [point[0] - x, point[1] - y])];
  const [width, height] = points.at(-1).map(Math.abs);
  const style = { ...SKETCHY, points, endArrowhead: "arrow", roundness: { type: 2 } };
  return element("arrow", x, y, width, height, style);
}

function labelled(type, box, backgroundColor, words) {
  const shape = element(type, ...box, { ...SKETCHY, backgroundColor, roundness: { type: 3 } });
  const centred = { containerId: shape.id, textAlign: "center", verticalAlign: "middle" };
  const label = text(
    box[0] + box[2] / 2 - 5.5 * words.length,
    box[1] + box[3] / 2 - 12,
    words,
    centred,
  );
  return [{ ...shape, boundElements: [{ type: "text", id: label.id }] }, label];
}

const envelope = (share) => 120 * Math.exp(-2.4 * share);
const swing = (share) => [330 + 430 * share, 370 - envelope(share) * Math.cos(27 * share)];
const ring = (share) => {
  const angle = 6.8 * share + 1.6;
  return [1128 + (118 + 10 * share) * Math.cos(angle), 620 + (58 + 6 * share) * Math.sin(angle)];
};

/** A lesson, in the window's own coordinates. */
function lesson() {
  const marker = { strokeColor: "#ffd43b", strokeWidth: 5, opacity: 50, simulatePressure: false };
  return [
    stroke(
      trace(12, (share) => [322 + 372 * share, 166 - 3 * share]),
      marker,
    ),
    text(316, 120, "Damped oscillation", { fontSize: 38 }),
    arrow([330, 500], [330, 220]),
    arrow([316, 370], [790, 370]),
    text(298, 222, "x"),
    text(776, 384, "t"),
    stroke(trace(160, swing), { strokeColor: BLUE, strokeWidth: 0.7 }),
    element("line", 330, 250, 430, 110, {
      points: trace(8, (share) => [430 * share, 120 - envelope(share)]),
      strokeColor: RED,
      strokeStyle: "dashed",
      strokeWidth: 1.5,
      roughness: 0,
      roundness: { type: 2 },
    }),
    text(500, 262, "energy leaks away", { strokeColor: RED }),
    text(330, 550, "x(t) = A · exp(−γt) · cos(ωt)", { fontSize: 28, strokeColor: BLUE }),
    text(330, 606, "Try it: double γ. What happens to ω?"),
    ...labelled("rectangle", [900, 130, 200, 76], "#a5d8ff", "Pull and let go"),
    arrow([1000, 214], [1000, 276]),
    ...labelled("diamond", [900, 284, 200, 130], "#ffec99", "γ < ω₀ ?"),
    arrow([940, 390], [900, 430], [890, 484]),
    arrow([1060, 390], [1116, 460], [1128, 548]),
    text(858, 404, "yes", { strokeColor: GREEN }),
    text(1112, 404, "no", { strokeColor: RED }),
    ...labelled("rectangle", [810, 492, 160, 70], "#b2f2bb", "It swings"),
    ...labelled("rectangle", [1040, 586, 176, 70], "#ffc9c9", "It creeps back"),
  ];
}

async function shoot(person, name) {
  await person.page.screenshot({ path: join(ROOT, "docs/images", `${name}.png`) });
  process.stderr.write(`took docs/images/${name}.png\n`);
}

async function shootLesson(stage, relay) {
  const links = await relay.newBoard("Mechanics, week 6");
  await relay.import(links.edit, lesson());
  const link = at(links.edit, 680, 400);
  const desktop = await stage.join(link, { ...DESKTOP, deviceScaleFactor: 1.5 });
  const dark = { ...PHONE, deviceScaleFactor: 1.5, colorScheme: "dark" };
  const phone = await stage.join(at(links.edit, 1030, 410, 0.8), dark);
  const [pointing, writing] = [await stage.join(link, DESKTOP), await stage.join(link, DESKTOP)];
  await pointing.move([
    [600, 440],
    [606, 424],
  ]);
  await writing.press(trace(60, ring));
  await sleep(1000);
  await shoot(desktop, "board");
  await shoot(phone, "phone");
  for (const person of [desktop, phone, pointing, writing]) await person.page.close();
}

/** What a lecturer has added to the slide, in the board's coordinates. */
function annotations() {
  const marker = { strokeColor: "#ffd43b", strokeWidth: 7, opacity: 50, simulatePressure: false };
  const pen = { strokeColor: RED, strokeWidth: 0.9 };
  const loop = (share) => {
    const angle = 6.9 * share + 2;
    return [804 + (34 + 6 * share) * Math.cos(angle), 293 + (30 + 5 * share) * Math.sin(angle)];
  };
  return [
    stroke(
      trace(12, (share) => [114 + 452 * share, 319 - 2 * share]),
      marker,
    ),
    stroke(
      trace(40, (share) => [690 + 500 * share, 384 - 170 * Math.exp(-2.4 * share)]),
      pen,
    ),
    stroke(trace(50, loop), pen),
    text(900, 222, "energy leaks away", { strokeColor: RED, fontSize: 32 }),
    text(110, 612, "x(t) = A · exp(−γt) · cos(ωt)", { strokeColor: BLUE, fontSize: 40 }),
    { ...arrow([1010, 520], [1120, 590], [1330, 560]), strokeColor: GREEN },
    text(1340, 500, "Try it:\ndouble γ", { strokeColor: GREEN, fontSize: 36 }),
  ];
}

async function shootSlide(stage, relay) {
  const links = await relay.newBoard("Mechanics, week 6");
  const points = [
    "Friction takes a share of the energy in every swing",
    "The envelope is an exponential",
    "The period hardly changes",
  ];
  const slides = [slide("Damped oscillation", points)];
  await relay.import(links.edit, await saveDeck(stage, relay, slides));
  await relay.import(links.edit, annotations());
  const link = at(links.edit, 600, 390, 0.7);
  const lecturer = await stage.join(link, { ...DESKTOP, deviceScaleFactor: 1.5 });
  const student = await stage.join(link, DESKTOP);
  await student.move([
    [470, 470],
    [476, 454],
  ]);
  await sleep(1000);
  await shoot(lecturer, "slide");
  for (const person of [lecturer, student]) await person.page.close();
}

mkdirSync(join(ROOT, "docs/images"), { recursive: true });
const browser = await launchChromium();
const stage = new Stage(browser);
try {
  const relay = await stage.startRelay();
  await shootSlide(stage, relay);
  await shootLesson(stage, relay);
} finally {
  await stage.close();
  await browser.close();
}
