import assert from "node:assert/strict";
import { scribbles } from "./support/elements.js";
import { at, countInk } from "./support/person.js";
import { scenario } from "./support/scenario.js";
import { until } from "./support/wait.js";

/** Opens a link on a new device, and holds the wasm back until `release` is called. */
async function arrive(stage, link, device) {
  const person = await stage.visit("about:blank", device);
  const held = new Promise((done) => (person.release = done));
  await person.page.route("**/web_bg.wasm", (route) => held.then(() => route.continue()));
  person.sockets = 0;
  person.page.on("websocket", () => (person.sockets += 1));
  const answer = person.page.waitForResponse(/\/glimpse/);
  await person.page.goto(link, { waitUntil: "commit" });
  return Object.assign(person, { answer: await answer });
}

scenario("a first visit shows the board before the wasm has come", async (setting) => {
  const { stage, relay, links } = setting;
  await relay.import(links.edit, scribbles(200, [5000, 5000, 300, 200], 24));
  const ann = await arrive(stage, at(links.view, 5000, 5000, 1));
  await ann.page.locator("#glimpse").waitFor();
  // The picture is a little taller than the window, and centred in it.
  const shown = await ann.page.locator("#glimpse").boundingBox();
  assert.deepEqual([shown.x + shown.width / 2, shown.y + shown.height / 2], [640, 360]);
  const inkIn = (box) => ann.page.evaluate(countInk, { box, layers: ["glimpse"] });
  assert.ok((await inkIn([660, 380, 260, 150])) > 500);
  assert.equal(await inkIn([0, 0, 600, 720]), 0);

  ann.release();
  await ann.settles();
  assert.equal(await ann.page.locator("#glimpse").count(), 0);
  assert.ok((await ann.inkIn([660, 380, 260, 150])) > 500);
  assert.equal(ann.sockets, 1);
});

scenario("a second visit asks for none of the page's files", async ({ stage, links }) => {
  const ann = await stage.join(links.view);
  await ann.page.goto("about:blank");
  await ann.page.goto(links.view);
  await ann.settles();
  const loaded = await ann.page.evaluate(() =>
    performance.getEntriesByType("resource").map((it) => [it.name, it.transferSize]),
  );
  const ofPage = loaded.filter(([name]) => /\.(js|css)$|web_bg|glimpse/.test(name));
  assert.deepEqual(ofPage.map(([name, bytes]) => `${name.split("/").at(-1)} ${bytes}`).sort(), [
    "glimpse.js 0",
    "page.css 0",
    "start.js 0",
    "web.js 0",
    "web_bg.wasm 0",
  ]);
});

scenario("a view that moves is never blank, and ends as a fresh one is", async (setting) => {
  const { stage, relay, links } = setting;
  await relay.import(links.edit, scribbles(1500, [-1500, -900, 3000, 1800], 40));
  const ann = await stage.join(at(links.view, 0, 0, 1));
  // A step in every frame, which is quicker than a test can send them.
  const seen = await ann.page.evaluate(async () => {
    const seen = [];
    for (let step = 0; step < 30; step += 1) {
      const wheel = {
        deltaY: step < 20 ? 10 : -2,
        ctrlKey: step >= 20,
        clientX: 640,
        clientY: 360,
      };
      const event = new WheelEvent("wheel", { ...wheel, bubbles: true, cancelable: true });
      document.getElementById("surface").dispatchEvent(event);
      await new Promise((done) => requestAnimationFrame(done));
      const squares = [...document.getElementById("sliding-layer").shadowRoot.children];
      const boxes = squares.map((square) => square.getBoundingClientRect());
      const isCovered = boxes.some(
        (it) => it.left <= 640 && it.right > 640 && it.top <= 360 && it.bottom > 360,
      );
      if (document.getElementById("sliding-layer").offsetWidth > 0) seen.push(isCovered);
    }
    return seen;
  });
  assert.ok(seen.length > 0 && seen.every(Boolean), `${seen}`);
  await ann.settles();
  assert.equal(await ann.page.locator("#sliding-layer canvas").count(), 0);
  await until("the address has the place", () => ann.place()[2] !== 1);
  const bob = await stage.join(at(links.view, ...ann.place()));
  const [moved, fresh] = await Promise.all([ann, bob].map((it) => it.inkIn([0, 0, 1280, 720])));
  assert.ok(Math.abs(moved / fresh - 1) < 0.02, `${moved} and ${fresh}`);
});
