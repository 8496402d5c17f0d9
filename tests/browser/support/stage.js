import { Person, WINDOW } from "./person.js";
import { onPort, Relay } from "./relay.js";
import { Wire } from "./wire.js";

/** The relays, wires and people of one test, all of which end with it. */
export class Stage {
  people = [];
  #closables = [];

  constructor(browser) {
    this.browser = browser;
  }

  /** Closes something when the test ends. */
  own(closable) {
    this.#closables.unshift(closable);
    return closable;
  }

  async startRelay(options) {
    return this.own(await Relay.start(options));
  }

  /** Opens a page on a device of its own, or in another tab of `beside`'s. */
  async visit(url, { beside, ...device } = {}) {
    const context =
      beside?.page.context() ??
      this.own(await this.browser.newContext({ viewport: WINDOW, ...device }));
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
