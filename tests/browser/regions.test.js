import assert from "node:assert/strict";
import { stroke, text } from "./support/elements.js";
import { hasModules } from "./support/modules.js";
import { at, line, seeTheSame, WINDOW } from "./support/person.js";
import { scenario } from "./support/scenario.js";
import { until } from "./support/wait.js";

const TEN_SCREENS = 10 * WINDOW.width;
const CENTRE = [WINDOW.width / 2, WINDOW.height / 2];
const zigzag = (y) =>
  Array.from({ length: 16 }, (_, step) => [300 + 40 * step, y + 40 * (step % 2)]);

scenario("a viewer ten screens away receives no ink until they pan there", async (given) => {
  const { stage, links, t } = given;
  const [a, near, far] = await Promise.all([
    stage.join(at(links.edit, 0, 0)),
    stage.joinOverWire(at(links.view, 0, 0)),
    stage.joinOverWire(at(links.view, TEN_SCREENS, 0)),
  ]);
  await far.page.getByRole("button", { name: "3 people here" }).waitFor();
  await Promise.all([hasModules(near, "search"), hasModules(far, "search")]);
  const before = [near.wire.received, far.wire.received];
  const startedAt = Date.now();
  for (const y of [150, 250, 350, 450]) await a.drag(zigzag(y));
  await seeTheSame(a, near);
  const [toNear, toFar] = [near.wire.received - before[0], far.wire.received - before[1]];
  t.diagnostic(`${toNear} bytes to the near viewer, ${toFar} to the far one`);
  // All that may come is a heartbeat of a few bytes, and one late list of who is here.
  assert.ok(toFar <= 250 + (8 * (Date.now() - startedAt)) / 1000, `${toFar} bytes`);
  assert.ok(toNear > 1000);

  await far.pan(-TEN_SCREENS, 0);
  await seeTheSame(a, far);
});

scenario("a stroke dragged across regions leaves one viewer and reaches another", async (given) => {
  const { stage, relay, links } = given;
  await relay.import(links.edit, [stroke(line([-400, 0], [400, 0]), { strokeWidth: 6 })]);
  const [a, here, there] = await Promise.all([
    stage.join(at(links.edit, 2500, 0, 0.1)),
    stage.join(at(links.view, 0, 0)),
    stage.join(at(links.view, 5000, 0)),
  ]);
  assert.deepEqual([await here.hasInkAt(CENTRE), await there.hasInkAt(CENTRE)], [true, false]);

  await a.keys("v");
  await a.drag(line([390, 360], [890, 360]));
  await there.seesInkAt(CENTRE, ["settled-layer"]);
  await here.seesPaperAt(CENTRE);
  await a.keys("Control+z");
  await here.seesInkAt(CENTRE, ["settled-layer"]);
  await there.seesPaperAt(CENTRE);
});

scenario("a very long stroke shows to someone who sees only a part", async ({ stage, links }) => {
  const [a, b] = await Promise.all([
    stage.join(at(links.edit, 0, 0, 0.01)),
    stage.join(at(links.view, 10_000, 0, 0.5)),
  ]);
  await a.drag(line([340, 360], [1140, 360], 2));
  await b.seesInkAt(CENTRE, ["settled-layer"]);
  await b.page.reload();
  await b.settles();
  assert.ok(await b.hasInkAt(CENTRE));
});

scenario("ink is as exact a billion units out as at the origin", async ({ stage, links }) => {
  const people = await Promise.all([0, 1e9].map((x) => stage.join(at(links.edit, x, -x, 8))));
  const shape = (x) =>
    [
      [400, 300],
      [431, 377],
      [500, 290],
      [640, 333],
    ].map((p) => [p[0] + x, p[1]]);
  for (const person of people) {
    await person.keys("l");
    await person.drag(shape(0));
    await person.page.reload();
    await person.settles();
    assert.ok(await person.hasInkAt([520, 316]));
  }
  await seeTheSame(...people);
});

scenario("search, the minimap, fit-all and people lead to far places", async (given) => {
  const { stage, relay, links } = given;
  await relay.import(links.edit, [
    text(0, 0, "Start here"),
    text(90_000, 40_000, "Snell’s LAW <b>"),
  ]);
  const a = await stage.join(at(links.view, 0, 0));
  const arrivesNear = (x, y, within) =>
    until(
      `the camera is near ${x}, ${y}`,
      () => Math.hypot(a.place()[0] - x, a.place()[1] - y) < within,
    );

  await a.keys("Control+f");
  await a.page.keyboard.type("law");
  await a.page.getByRole("button", { name: "Snell’s LAW <b>" }).waitFor();
  assert.equal(await a.page.locator("#search-results button").count(), 1);
  await a.keys("Enter", "Escape");
  await arrivesNear(90_080, 40_012, 100);
  await a.settles();
  assert.ok((await a.inkIn([540, 340, 200, 40])) > 100);

  await a.page.getByRole("button", { name: "Fit everything" }).click();
  await arrivesNear(45_000, 20_000, 500);

  await stage.join(at(links.edit, -30_000, 5000));
  await a.page.getByRole("button", { name: "2 people here" }).click();
  await a.page.locator("#people-list button:enabled").click();
  // Their view is fitted between the bars, whose middle is not quite that of the window.
  await arrivesNear(-30_000, 5000, 50);

  await a.page.getByRole("button", { name: "Minimap" }).click();
  await until("the minimap leads to the middle of it all", async () => {
    await a.page.locator("#minimap-canvas").click();
    return Math.hypot(a.place()[0] - 45_000, a.place()[1] - 20_000) < 18_000;
  });
});
