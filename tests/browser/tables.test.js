import assert from "node:assert/strict";
import { bring, stored, textField, wordsOf } from "./support/editing.js";
import { at, seeTheSame } from "./support/person.js";
import { scenario } from "./support/scenario.js";

scenario("two people fill a table at once, and it copies as cells", async (given) => {
  const { stage, relay, links } = given;
  const a = await stage.join(at(links.edit, 640, 360));
  const b = await stage.join(at(links.edit, 640, 360));
  await a.keys("u", "Enter");
  await a.page.keyboard.type("Item");
  await a.keys("Tab");
  await a.page.keyboard.type("Mass");
  await b.seesInkAt([640, 340]);
  await b.keys("v");
  await b.page.mouse.dblclick(780, 400);
  await b.page.keyboard.type("last");
  await b.keys("Tab");
  await b.page.keyboard.type("new");
  await a.keys("Shift+Tab");
  await a.page.keyboard.type("Part");
  await a.keys("Enter");
  await a.page.getByRole("button", { name: "Delete this row" }).click();
  await a.page.keyboard.type("Lens");
  assert.equal(await textField(a).inputValue(), "Lens");
  await Promise.all([a.keys("Escape"), b.keys("Escape")]);
  await stored(relay, links.edit, "all is saved", (all) => {
    return wordsOf(all).join() === "Lens,Mass,Part,last,new";
  });
  await seeTheSame(a, b);

  const copied = await a.page.evaluate(() => {
    const event = new ClipboardEvent("copy", { bubbles: true, clipboardData: new DataTransfer() });
    document.getElementById("surface").dispatchEvent(event);
    return event.clipboardData.getData("text/plain");
  });
  assert.equal(copied, "Part\tMass\t\nLens\t\tlast\nnew\t\t");
});

scenario("a dropped .csv file is a table that search finds", async ({ stage, relay, links }) => {
  const a = await stage.join(links.edit);
  await bring(a, "drop", { files: [{ name: "marks.csv", content: "Name;Mark\r\nZoë;1,5\r\n" }] });
  await a.page.locator(".toast", { hasText: "1 table" }).waitFor();
  await stored(relay, links.edit, "it is saved", (all) => wordsOf(all).includes("1,5"));
  await a.keys("/");
  await a.page.keyboard.type("zoe");
  await a.page.locator("#search-results button", { hasText: "Zoë" }).waitFor();
});
