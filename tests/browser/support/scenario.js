import assert from "node:assert/strict";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { CHROMIUM, launchChromium } from "./person.js";
import { needs, ROOT } from "./programs.js";
import { Stage } from "./stage.js";

let launching;
after(async () => (await launching)?.close());

/**
 * A test with a relay and a board of its own: `body` gets `{ stage, relay, links, t }`.
 * With `{ bare: true }` it gets only `{ stage, t }`. A failure leaves screenshots in target/browser/.
 */
export function scenario(name, body, { bare = false, skip = false } = {}) {
  test(name, { skip: skip || needs(CHROMIUM, "Chromium").skip, timeout: 180_000 }, async (t) => {
    launching ??= launchChromium();
    const stage = new Stage(await launching);
    t.after(() => stage.close());
    const relay = bare ? undefined : await stage.startRelay();
    try {
      await body({ stage, relay, links: await relay?.newBoard(), t });
      assert.deepEqual(
        stage.people.flatMap((person) => person.problems),
        [],
      );
    } catch (error) {
      await photograph(name, stage.people);
      throw error;
    }
  });
}

async function photograph(name, people) {
  const folder = join(ROOT, "target/browser");
  mkdirSync(folder, { recursive: true });
  const file = (index) => join(folder, `${name.replace(/\W+/g, "-")}-${index}.png`);
  const shots = people.map(({ page }, index) =>
    page.screenshot({ path: file(index), timeout: 5000 }),
  );
  await Promise.allSettled(shots);
}
