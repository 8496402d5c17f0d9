import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { cpus } from "node:os";
import { join } from "node:path";
import { scribbles } from "../support/elements.js";
import { launchChromium } from "../support/person.js";
import { ROOT } from "../support/programs.js";
import { onPort } from "../support/relay.js";
import { Stage } from "../support/stage.js";

export const SCREEN = { width: 1920, height: 1080 };
export const FRAME_MS = 16.7;
const RESULTS = join(ROOT, "target/bench");
const IMPORT_BATCH = 20_000;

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

/**
 * A relay with one board of `strokes`, spread evenly over a square of `screens` by `screens` round
 * the origin. Filling a large one takes minutes, so its data folder is kept for the next run.
 */
export async function filledBoard(stage, strokes, screens) {
  const folder = join(RESULTS, "boards", `${strokes}-in-${screens}`);
  const note = join(folder, "link");
  const isFilled = existsSync(note);
  if (!isFilled) rmSync(folder, { recursive: true, force: true });
  const relay = await stage.startRelay({ data: join(folder, "data") });
  if (!isFilled) {
    const link = (await relay.newBoard()).edit;
    await fill(relay, link, strokes, screens);
    writeFileSync(note, link);
  }
  return { relay, link: onPort(readFileSync(note, "utf8"), relay.port) };
}

export async function fill(relay, link, strokes, screens) {
  const [width, height] = [SCREEN.width * screens, SCREEN.height * screens];
  const batches = Math.ceil(strokes / IMPORT_BATCH);
  for (let batch = 0; batch < batches; batch += 1) {
    const band = [-width / 2, height * (batch / batches - 0.5), width, height / batches];
    await relay.import(link, scribbles(Math.round(strokes / batches), band, 24, batch + 1));
    process.stderr.write(`filled ${batch + 1} of ${batches} parts of ${strokes} strokes\n`);
  }
}

export function percentile(values, share) {
  return values.toSorted((a, b) => a - b)[Math.floor(share * (values.length - 1))];
}

export function summary(values) {
  const mean = values.reduce((sum, value) => sum + value) / values.length;
  return { mean, p50: percentile(values, 0.5), p95: percentile(values, 0.95), of: values.length };
}

/**
 * The work of each frame while `act` runs, in milliseconds: every task of the page's main thread
 * since the frame before. That takes in input, messages, layout and, with a software canvas,
 * rasterising. `cpu` is the thread's own time; `wall` includes waiting for a busy machine.
 */
export async function frameTimes(stage, person, act) {
  const categories = ["devtools.timeline", "disabled-by-default-devtools.timeline"];
  await stage.browser.startTracing(person.page, { categories });
  await act();
  const events = JSON.parse(await stage.browser.stopTracing()).traceEvents;

  const paints = events.filter((event) => event.name === "FireAnimationFrame");
  const { pid, tid } = paints[Math.floor(paints.length / 2)];
  const onMainThread = (event) => event.pid === pid && event.tid === tid;
  const tasks = events.filter((event) => event.name === "RunTask" && onMainThread(event));
  const frames = [];
  let frame = { cpu: 0, wall: 0 };
  for (const { ts, dur = 0, tdur = 0 } of tasks.toSorted((a, b) => a.ts - b.ts)) {
    frame = { cpu: frame.cpu + tdur / 1000, wall: frame.wall + dur / 1000 };
    if (paints.some((paint) => onMainThread(paint) && paint.ts >= ts && paint.ts <= ts + dur)) {
      frames.push(frame);
      frame = { cpu: 0, wall: 0 };
    }
  }
  return frames;
}

export function summariseFrames(frames) {
  return { cpu: summary(frames.map((f) => f.cpu)), wall: summary(frames.map((f) => f.wall)) };
}
