import assert from "node:assert/strict";
import { chooseFromMenu, draw, stored } from "./support/editing.js";
import { at, line } from "./support/person.js";
import { scenario } from "./support/scenario.js";
import { until } from "./support/wait.js";

scenario("quick pens outlast a reload, and a copy leaves their ink out", async (given) => {
  const { stage, relay, links } = given;
  const a = await stage.join(at(links.edit, 640, 360));
  await a.page.getByRole("button", { name: "Pen 2" }).click();
  await a.page.getByRole("radio", { name: "Green" }).first().check();
  await a.page.reload();
  await a.settles();
  await a.keys("Shift+P");
  await a.drag(line([400, 500], [600, 520]));
  const [stroke] = await stored(relay, links.view, "the ink is saved", (all) => all.length === 1);
  assert.equal(stroke.strokeColor, "#2f9e44");

  await draw(a, "r", [500, 200], [700, 300]);
  const before = new URL(a.page.url()).pathname;
  await chooseFromMenu(a, "Make a copy…");
  await a.page.getByRole("button", { name: "Without the ink" }).click();
  await until("the copy is open", () => new URL(a.page.url()).pathname !== before);
  await a.page.locator("#open-lesson").waitFor();
  await until("its address has a key", () => a.page.url().includes("key="));
  const copied = await relay.elements(a.page.url());
  assert.deepEqual(
    copied.map((element) => element.type),
    ["rectangle"],
  );
});
