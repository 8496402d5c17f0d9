// What must work in every browser. It asks little of `person.page`, so that WebKit can run it too.

import assert from "node:assert/strict";
import { bring, stored, wordsOf } from "./editing.js";
import { line } from "./person.js";
import { onPort } from "./relay.js";
import { until } from "./wait.js";
import { Wire } from "./wire.js";

/** The middle of an element, if it is shown. */
function middleOf({ page }, selector) {
  return page.evaluate((selector) => {
    const box = document.querySelector(selector)?.getBoundingClientRect();
    return box?.width > 0 && [box.x + box.width / 2, box.y + box.height / 2];
  }, selector);
}

const shows = (person, selector) => until(`${selector} shows`, () => middleOf(person, selector));

async function click(person, selector) {
  await person.drag([await shows(person, selector)]);
}

function styleOf({ page }, selector, property) {
  const read = ([selector, property]) =>
    getComputedStyle(document.querySelector(selector))[property];
  return page.evaluate(read, [selector, property]);
}

/** A black square. */
const PICTURE = `<svg xmlns="http://www.w3.org/2000/svg" width="80" height="80">
  <rect width="80" height="80"/></svg>`;

/** `person` is in the browser under test, in a window about 1280 px wide. */
export async function mainFlows({ stage, relay, links }, person) {
  const { page } = person;
  const wire = stage.own(await Wire.start(relay.port));
  const other = await stage.join(links.owner);
  const holds = (what, test) => stored(relay, links.edit, what, test);
  await page.goto(onPort(links.edit, wire.port));
  await person.settles();

  // Ink goes both ways.
  await person.drag(line([400, 200], [600, 200]));
  await other.seesInkAt([500, 200], ["settled-layer"]);
  await other.drag(line([400, 250], [600, 250]));
  await person.seesInkAt([500, 250], ["settled-layer"]);

  // A shape is labelled, with a click on a control in mid-word, and then undone.
  await click(person, "[data-tool=rectangle]");
  await person.drag(line([700, 200], [900, 300]));
  await person.keys("Enter");
  await page.keyboard.type("hellp");
  await click(person, "#zoom-reset");
  await person.keys("Backspace", "o", "Escape");
  await holds("the label is saved", (all) => wordsOf(all)[0] === "hello");
  await click(person, "#undo");
  await holds("the label is undone", (all) => wordsOf(all).length === 0);
  await person.keys("Control+y");
  await holds("the label is back", (all) => wordsOf(all)[0] === "hello");

  // Menus, lists and dialogs open, and give the keys back.
  assert.equal(await middleOf(person, "#main-menu"), false);
  for (const [opener, panel] of [
    ["#open-people", "#people"],
    ["[data-opens=share]", "#share"],
    ["#open-search", "#search"],
  ]) {
    assert.equal(await middleOf(person, panel), false);
    await click(person, opener);
    await shows(person, panel);
    assert.equal(await styleOf(person, panel, "backgroundColor"), "rgb(255, 255, 255)");
    await person.keys("Escape");
    await until(`${panel} closes`, async () => !(await middleOf(person, panel)));
  }
  await person.keys("/");
  await page.keyboard.type("hell");
  await shows(person, "#search-results button");
  await person.keys("Escape", "Escape", "p");
  await shows(person, "[data-tool=pen][aria-pressed=true]");

  // A picture is added.
  const files = [{ name: "square.svg", type: "image/svg+xml", content: PICTURE }];
  await bring(person, "drop", { files, at: [500, 420] });
  await person.seesInkAt([500, 420], ["settled-layer"]);
  await other.seesInkAt([500, 420], ["settled-layer"]);

  // Work done offline outlasts a reload.
  wire.cutSockets();
  await person.becomes("offline");
  await person.keys("p");
  await person.drag(line([700, 500], [900, 500]));
  await page.reload();
  await person.seesInkAt([800, 500], ["settled-layer"]);
  wire.mend();
  await other.seesInkAt([800, 500], ["settled-layer"]);

  // The dark theme reaches the panels, and a class follows its teacher.
  await click(person, "[aria-label=Menu]");
  await click(person, "#theme [value=dark]");
  await shows(person, "[data-theme=dark]");
  assert.equal(await styleOf(person, "#main-menu", "backgroundColor"), "rgb(35, 40, 39)");
  await person.keys("Escape");
  await click(other, "#open-lesson");
  await click(other, "#start-presenting");
  await shows(person, "#stop-following");
}
