import assert from "node:assert/strict";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { CHROMIUM, launchChromium, Person, WINDOW } from "./person.js";
import { needs, ROOT } from "./programs.js";
import { onPort, Relay } from "./relay.js";
import { Wire } from "./wire.js";

let launching;
after(async () => (await launching)?.close());

/** The relays, wires and people of one test, all of which end with it. */
class Stage {
  people = [];
  #closables = [];

  /** Closes something when the test ends. */
  own(closable) {
    this.#closables.unshift(closable);
    return closable;
  }

  async startRelay(flags, port) {
    return this.own(await Relay.start(flags, port));
  }

  /** Opens a page on a device of its own, or in another tab of `beside`'s. */
  async visit(url, { beside, ...device } = {}) {
    launching ??= launchChromium();
    const context =
      beside?.page.context() ??
      this.own(await (await launching).newContext({ viewport: WINDOW, ...device }));
    const person = new Person(await context.newPage());
    this.people.push(person);
    await person.page.goto(url);
    return person;
  }

  /** Opens a board, and waits until it is drawn. */
  async join(link, options) {
    const person = await this.visit(link, options);
    await person.settles();
    return person;
  }

  /** The same, over a `wire` that the test can watch and break. */
  async joinOverWire(link, options) {
    const wire = this.own(await Wire.start(Number(new URL(link).port)));
    return Object.assign(await this.join(onPort(link, wire.port), options), { wire });
  }

  async close() {
    for (const closable of this.#closables) await closable.close();
  }
}

/**
 * A test with a relay and a board of its own: `body` gets `{ stage, relay, links, t }`.
 * With `{ bare: true }` it gets only `{ stage, t }`. A failure leaves screenshots in target/browser/.
 */
export function scenario(name, body, { bare = false, skip = false } = {}) {
  test(name, { skip: skip || needs(CHROMIUM, "Chromium").skip, timeout: 180_000 }, async (t) => {
    const stage = new Stage();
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
