// How long frames take, read from a trace.

import { percentile } from "./support.js";

/**
 * The work of each frame while `act` runs, in milliseconds: every task of the page's main thread
 * since the frame before. That takes in input, messages, layout and, with a software canvas,
 * rasterising. `cpu` is the thread's own time; `wall` includes waiting for a busy machine.
 * `compositor` is the own time of the thread that then puts the layers together on screen.
 */
export async function frameTimes(stage, person, act) {
  const categories = ["devtools.timeline", "disabled-by-default-devtools.timeline", "viz"];
  await stage.browser.startTracing(person.page, { categories });
  await act();
  const events = JSON.parse(await stage.browser.stopTracing()).traceEvents;

  const named = (name) => events.filter((event) => event.name === name);
  // Other pages may be open, but only this one gets input.
  const isInput = ({ args }) => ["wheel", "pointermove"].includes(args.data?.type);
  const { pid, tid } = named("EventDispatch").find(isInput);
  const onMainThread = (event) => event.pid === pid && event.tid === tid;
  const commits = named("Commit").filter(onMainThread);
  const tasks = named("RunTask").filter(onMainThread);
  const times = { cpu: [], wall: [] };
  let [cpu, wall] = [0, 0];
  for (const { ts, dur = 0, tdur = 0 } of tasks.toSorted((a, b) => a.ts - b.ts)) {
    [cpu, wall] = [cpu + tdur / 1000, wall + dur / 1000];
    if (commits.some((commit) => commit.ts >= ts && commit.ts <= ts + dur)) {
      times.cpu.push(cpu);
      times.wall.push(wall);
      [cpu, wall] = [0, 0];
    }
  }
  return { ...times, compositor: named("Display::DrawAndSwap").map(({ tdur = 0 }) => tdur / 1000) };
}

function summary(values) {
  const mean = values.reduce((sum, value) => sum + value) / values.length;
  return { mean, p50: percentile(values, 0.5), p95: percentile(values, 0.95), of: values.length };
}

/** Of one or more results of `frameTimes`. */
export function summariseFrames(...times) {
  const of = (name) => summary(times.flatMap((it) => it[name]));
  return { cpu: of("cpu"), wall: of("wall"), compositor: of("compositor") };
}
