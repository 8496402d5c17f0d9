import { setTimeout as sleep } from "node:timers/promises";

/** Generous, because the machine may be busy. Nothing waits this long unless it is failing. */
export const PATIENCE = 40_000;

/** Polls until `condition` gives something true, and returns that. */
export async function until(what, condition, patience = PATIENCE) {
  const deadline = Date.now() + patience;
  for (;;) {
    const value = await condition();
    if (value) return value;
    if (Date.now() > deadline) throw new Error(`gave up waiting until ${what}`);
    await sleep(25);
  }
}

/** Where an element is once it has appeared, and whatever it is in has finished sliding in. */
export async function restingBox(locator) {
  await locator.waitFor();
  await locator.evaluate(() => {
    const ending = document.getAnimations().filter((it) => it.effect.getTiming().iterations === 1);
    return Promise.allSettled(ending.map((it) => it.finished));
  });
  return locator.boundingBox();
}
