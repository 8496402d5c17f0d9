import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { cpus } from "node:os";
import { join } from "node:path";
import { launchChromium } from "../support/person.js";
import { ROOT } from "../support/programs.js";
import { Stage } from "../support/stage.js";

export const SCREEN = { width: 1920, height: 1080 };
export const FRAME_MS = 16.7;
export const RESULTS = join(ROOT, "target/bench");

/** Time that a hypervisor gave to others, and all time, in ticks. */
function processorTimes() {
  if (!existsSync("/proc/stat")) return [0, 0];
  const ticks = readFileSync("/proc/stat", "utf8").split(/\s+/, 9).slice(1).map(Number);
  return [ticks[7], ticks.reduce((sum, part) => sum + part)];
}

/** Runs `measure` with a stage, and writes what it returns to target/bench/NAME.json. */
export async function benchmark(name, measure) {
  const before = processorTimes();
  const browser = await launchChromium();
  const stage = new Stage(browser);
  try {
    const result = await measure(stage);
    const [stolen, all] = processorTimes().map((ticks, index) => ticks - before[index]);
    const machine = { cores: cpus().length, chromium: browser.version(), steal: stolen / all || 0 };
    const rounded = (_, value) => (Number.isFinite(value) ? Number(value.toFixed(3)) : value);
    const json = `${JSON.stringify({ name, ...result, machine }, rounded, 2)}\n`;
    mkdirSync(RESULTS, { recursive: true });
    writeFileSync(join(RESULTS, `${name}.json`), json);
    process.stdout.write(json);
  } finally {
    await stage.close();
    await browser.close();
  }
}

export function percentile(values, share) {
  return values.toSorted((a, b) => a - b)[Math.floor(share * (values.length - 1))];
}

export const median = (values) => percentile(values, 0.5);
export const spread = (values) => [Math.min(...values), Math.max(...values)];

/** Runs in our page, before its own script. */
export function noteWhenReady() {
  window.readyAt = new Promise((done) => {
    new MutationObserver(([{ target }]) => {
      if (target.dataset.state === "saved") done(performance.now());
    }).observe(document, { subtree: true, attributeFilter: ["data-state"] });
  });
}

/** Waits, without polling, until our page has painted all and takes input. Gives the time of that. */
export async function isReady({ page }) {
  let timer;
  const late = new Promise((_, fail) => {
    timer = setTimeout(() => fail(new Error("the board is still loading")), 600_000);
  });
  return Promise.race([page.evaluate(() => window.readyAt), late]).finally(() =>
    clearTimeout(timer),
  );
}
