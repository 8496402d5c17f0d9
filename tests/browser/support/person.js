import { chromium } from "playwright-core";
import { findProgram } from "./programs.js";
import { PATIENCE, until } from "./wait.js";

export const CHROMIUM = findProgram("CHROMIUM", "chromium", "chromium-browser", "google-chrome");
export const WINDOW = { width: 1280, height: 720 };

/** Chromium, with board.test on loopback and every other name unknown. */
export function launchChromium() {
  const rules = "MAP board.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1";
  const args = [`--host-resolver-rules=${rules}`, "--no-proxy-server", "--disable-gpu"];
  return chromium.launch({ executablePath: CHROMIUM, args });
}

/** A link that opens with this board point at the window's centre. */
export function at(link, x, y, zoom = 1) {
  return `${link.replace(/&at=.*/, "")}&at=${x},${y},${zoom}`;
}

/** `steps` + 1 points from one to another. */
export function line([x0, y0], [x1, y1], steps = 6) {
  const share = (step) => step / steps;
  return Array.from({ length: steps + 1 }, (_, step) => [
    x0 + (x1 - x0) * share(step),
    y0 + (y1 - y0) * share(step),
  ]);
}

/** Runs in the page: how many pixels of a box of the window are not white paper. */
export function countInk({ box, layers }) {
  const size = { width: box[2], height: box[3] };
  const scratch = Object.assign(document.createElement("canvas"), size).getContext("2d");
  scratch.fillStyle = "#fff";
  scratch.fillRect(0, 0, box[2], box[3]);
  for (const layer of layers) {
    const squares = [...(document.getElementById("sliding-layer").shadowRoot?.children ?? [])];
    if (layer !== "settled-layer" || squares.length === 0) {
      scratch.drawImage(document.getElementById(layer), -box[0], -box[1], innerWidth, innerHeight);
      continue;
    }
    for (const square of squares.sort((a, b) => a.style.zIndex - b.style.zIndex)) {
      const { x, y, width, height } = square.getBoundingClientRect();
      scratch.drawImage(square, x - box[0], y - box[1], width, height);
    }
  }
  const { data } = scratch.getImageData(0, 0, box[2], box[3]);
  let count = 0;
  for (let index = 0; index < data.length; index += 4) {
    if (data[index] + data[index + 1] + data[index + 2] < 660) count += 1;
  }
  return count;
}

/** Someone at a tab. Positions are CSS pixels of the window. */
export class Person {
  /** Script errors, panics and breaches of the content security policy. */
  problems = [];

  constructor(page) {
    this.page = page;
    page.setDefaultTimeout(PATIENCE);
    page.on("pageerror", (error) => this.problems.push(error.stack));
    page.on("console", (message) => {
      const text = message.text();
      if (/panicked|Content.Security.Policy/i.test(text)) this.problems.push(text);
    });
  }

  state() {
    return this.page.locator("[role=status]").getAttribute("data-state");
  }

  async becomes(state) {
    await until(`the page says ${state}`, async () => {
      if (this.problems.length > 0) throw new Error(this.problems.join("\n"));
      return (await this.state()) === state;
    });
  }

  /** Waits until everything is saved and drawn. */
  async settles() {
    await this.becomes("saved");
    await this.nextFrame();
  }

  nextFrame() {
    return this.page.evaluate(() => new Promise((done) => requestAnimationFrame(() => done())));
  }

  /** Presses at the first point and moves through the rest. */
  async press([first, ...rest]) {
    await this.page.mouse.move(...first);
    await this.page.mouse.down();
    await this.move(rest);
  }

  async move(points) {
    for (const point of points) await this.page.mouse.move(...point);
  }

  lift() {
    return this.page.mouse.up();
  }

  async drag(points) {
    await this.press(points);
    await this.lift();
  }

  async keys(...keys) {
    for (const key of keys) await this.page.keyboard.press(key);
  }

  /** Scrolls the board, in steps that a wheel could give. */
  async pan(dx, dy) {
    const steps = Math.ceil(Math.max(Math.abs(dx), Math.abs(dy)) / 400);
    const { width, height } = this.page.viewportSize();
    await this.page.mouse.move(width / 2, height / 2);
    for (let step = 0; step < steps; step += 1) await this.page.mouse.wheel(dx / steps, dy / steps);
    await this.nextFrame();
  }

  /** Where the address bar says the camera is. */
  place() {
    return this.page
      .url()
      .match(/&at=(.*)/)?.[1]
      .split(",")
      .map(Number);
  }

  inkIn(box, layers = ["settled-layer", "live-layer"]) {
    return this.page.evaluate(countInk, { box, layers });
  }

  async hasInkAt([x, y], layers) {
    return (await this.inkIn([Math.round(x) - 4, Math.round(y) - 4, 8, 8], layers)) > 0;
  }

  seesInkAt(point, layers) {
    return until(`there is ink at ${point}`, () => this.hasInkAt(point, layers));
  }

  seesPaperAt(point) {
    return until(`there is no ink at ${point}`, async () => !(await this.hasInkAt(point)));
  }

  /** The settled board on screen, pixel for pixel. */
  picture() {
    return this.page.evaluate(() => document.getElementById("settled-layer").toDataURL());
  }
}

export async function seeTheSame(...people) {
  await Promise.all(people.map((person) => person.settles()));
  await until("everyone sees the same board", async () => {
    return new Set(await Promise.all(people.map((person) => person.picture()))).size === 1;
  });
}
