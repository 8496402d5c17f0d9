import assert from "node:assert/strict";
import { scribbles } from "./support/elements.js";
import { at, line } from "./support/person.js";
import { scenario } from "./support/scenario.js";
import { until } from "./support/wait.js";

const UNITS = { B: 1, kB: 1e3, MB: 1e6 };
/** The socket and the overview tiles. The page's own files, and the relay's status, are not the board. */
const BOARD = /\/ws$|\/tiles\/|\/glimpse/;

/** The bytes that the X-ray shows, read at one moment. A figure that isn't shown is NaN. */
async function figures({ page }) {
  const shown = await page.evaluate(() =>
    [...document.querySelectorAll("#xray dd")].map((it) => (it.offsetParent ? it.textContent : "")),
  );
  const [you, everything] = shown.map(
    (text) => Number.parseFloat(text) * UNITS[text.split(" ")[1]],
  );
  assert.ok(!(you > everything), `you: ${shown[0]}; everything: ${shown[1]}`);
  return { you, everything };
}

/** Waits until a figure is within a share of what was counted on a wire. */
async function agrees(person, figure, { wire }, share) {
  const seen = {};
  await until(`“${figure}” agrees with the wire`, async () => {
    seen.shown = (await figures(person))[figure];
    seen.counted = wire.receivedFor(BOARD);
    return Math.abs(seen.shown - seen.counted) < share * seen.counted;
  }).catch((error) => assert.fail(`${error.message}: ${JSON.stringify(seen)}`));
  return seen;
}

scenario("the X-ray's figures agree with bytes counted outside the page", async (given) => {
  const { stage, relay, links, t } = given;
  const [here, there] = [
    scribbles(300, [-300, -200, 600, 400]),
    scribbles(900, [9000, 0, 600, 400]),
  ];
  await relay.import(links.edit, [...here, ...there]);
  // This one has the whole board in view, and so really is sent everything.
  const all = await stage.joinOverWire(at(links.view, 4500, 0, 0.1));
  const a = await stage.joinOverWire(at(links.view, 0, 0));
  await a.keys("x");
  const note = (what, seen) => t.diagnostic(`${what}: ${JSON.stringify(seen)}`);
  note("you", await agrees(a, "you", a, 0.03));
  note("everything", await agrees(a, "everything", all, 0.1));
  await a.page.getByRole("button", { name: "Details" }).click();
  await a.page.getByText("You hold 300 of 1,200 objects.").waitFor();
  await a.page.getByText("One relay serves this board").waitFor();

  // What is added elsewhere costs only whoever is sent everything.
  const before = await figures(a);
  await relay.import(links.edit, scribbles(900, [9000, 900, 600, 400], 14, 2));
  await a.page.getByText("You hold 300 of 2,100 objects.").waitFor();
  note("everything, later", await agrees(a, "everything", all, 0.1));
  const after = await figures(a);
  assert.ok(after.everything - before.everything > 3 * (after.you - before.you));

  await a.pan(4000, 0);
  await until("cells are left behind", async () => {
    return Number(await a.page.locator("#xray-stale").textContent()) > 0;
  });
});

/** Until then a viewer gets rough ones, and goes on fetching. */
async function haveTilesDrawn(stage, link) {
  const [scout, rough] = [await stage.visit("about:blank"), new Set()];
  scout.page.on("response", (response) => {
    const tile = response.url().match(/\/tiles\/\d+\?deep=\w+/)?.[0];
    if (tile && response.headers()["quadboard-stale"]) rough.add(tile);
    else if (response.ok()) rough.delete(tile);
  });
  await scout.page.goto(link);
  await scout.settles();
  await until("every tile is drawn", () => rough.size === 0);
  await scout.page.close();
}

scenario("the X-ray counts pictures, but not those from the cache", async (given) => {
  const { stage, relay, t } = given;
  const links = stage.own(await relay.startDemo(8000, 0));
  await haveTilesDrawn(stage, at(links.view, 0, 0, 0.05));
  const a = await stage.joinOverWire(at(links.view, 0, 0, 0.05));
  await a.keys("x");
  t.diagnostic(JSON.stringify(await agrees(a, "you", a, 0.05)));
  const first = a.wire.receivedFor(BOARD);
  assert.ok(a.wire.receivedFor(/\/tiles\//) > first / 2, "most of it should have been pictures");

  await a.page.reload();
  await a.settles();
  await a.keys("x");
  const wire = { receivedFor: (paths) => a.wire.receivedFor(paths) - first };
  t.diagnostic(JSON.stringify(await agrees(a, "you", { wire }, 0.25)));
});

scenario("the X-ray claims no saving where there is none", async ({ stage, links }) => {
  const a = await stage.join(links.edit);
  await a.keys("x");
  await a.drag(line([300, 300], [500, 400]));
  await a.page.getByText("No saving so far").waitFor();
  const { you, everything } = await figures(a);
  assert.ok(you > 0 && Number.isNaN(everything));
});
