// The parts of the page that load after the first screen.

import { until } from "./wait.js";

export const MODULE = /\/modules-[^/]+\/(\w+)\.wasm$/;

/** Waits until the page has fetched these modules. */
export function hasModules({ page }, ...names) {
  return until(`the page has ${names}`, async () => {
    const urls = await page.evaluate(() =>
      performance
        .getEntriesByType("resource")
        .filter((entry) => entry.responseStatus === 200)
        .map((entry) => entry.name),
    );
    return names.every((name) => urls.some((url) => url.match(MODULE)?.[1] === name));
  });
}
