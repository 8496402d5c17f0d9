import assert from "node:assert/strict";
import { draw } from "./support/editing.js";
import { text } from "./support/elements.js";
import { staysNear } from "./support/lesson.js";
import { at } from "./support/person.js";
import { scenario } from "./support/scenario.js";
import { until } from "./support/wait.js";

scenario("search answers what is typed now, and shows the match", async (given) => {
  const { stage, relay, links } = given;
  const lines = Array.from({ length: 300 }, (_, row) => (row === 250 ? "a prism" : `line ${row}`));
  await relay.import(links.edit, [
    text(0, 0, "Lens"),
    text(9000, 0, "Café"),
    text(20_000, 0, lines.join("\n")),
  ]);
  const a = await stage.joinOverWire(at(links.edit, 0, 0));
  const field = a.page.getByRole("searchbox");
  await a.keys("/");
  await a.page.getByText("not ink or pictures").waitFor();
  await field.fill("lens");
  await a.page.getByRole("button", { name: "Lens" }).waitFor();

  a.wire.delay = 100;
  await field.fill("cafe");
  await a.keys("Enter");
  await staysNear(a, [9022, 12]);
  assert.equal(await a.page.locator("#search-results mark").textContent(), "Café");
  a.wire.delay = 0;

  await field.fill("prism");
  await a.keys("Enter");
  await until("the line is in the middle", () => Math.abs(a.place()[1] - 250.5 * 25) < 30);
  const mark = await a.page.locator("#search-mark").boundingBox();
  assert.ok(mark.height >= 14 && mark.height < 40, `the mark is ${mark.height} pixels high`);
  await a.settles();
  assert.ok(await a.inkIn([mark.x, mark.y, mark.width, mark.height].map(Math.round)));

  await field.fill("mirror");
  await a.page.getByText("No results").waitFor();
  await a.keys("Escape", "Escape");
  await draw(a, "r", [820, 460], [1000, 540], "Mirror");
  await a.keys("/");
  await a.page.getByText("1 result", { exact: true }).waitFor();
});
