import assert from "node:assert/strict";
import axe from "axe-core";
import { chooseFromMenu, draw, stored, wordsOf } from "./support/editing.js";
import { scenario } from "./support/scenario.js";

/** Fails on whatever axe-core finds serious or critical. */
async function audit({ page }, state) {
  if (!(await page.evaluate(() => "axe" in window))) await page.evaluate(axe.source);
  const { violations, passes } = await page.evaluate(() =>
    axe.run({ resultTypes: ["violations"] }),
  );
  const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
  const found = serious.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.target}`));
  assert.deepEqual(found, [], state);
  assert.ok(passes.length > 5, `${state}: axe-core checked next to nothing`);
}

scenario("axe-core finds nothing serious", async ({ stage, relay, links }) => {
  // Contrast is measured on what is there at the moment, so nothing may be fading in.
  const a = await stage.join(links.owner, { reducedMotion: "reduce" });
  await draw(a, "r", [320, 160], [480, 240], "Ask");
  await draw(a, "a", [400, 200], [800, 200]);
  await a.keys("Control+a", "Shift+F10");
  await audit(a, "the style panel and the context menu");
  await a.keys("Escape", "Escape", "Escape");
  await a.page.mouse.click(400, 200);
  await a.keys("Control+k");
  await a.page.getByRole("dialog", { name: "Link to" }).waitFor();
  await audit(a, "the link dialog");
  await a.keys("Escape", "?");
  await audit(a, "help");
  await a.keys("Escape");
  await a.keys("x");
  await a.page.getByRole("button", { name: "Details" }).click();
  await audit(a, "the X-ray");
  await a.keys("x");
  await a.page.emulateMedia({ colorScheme: "dark" });
  await chooseFromMenu(a, "Export…");
  await audit(a, "export, in the dark");
  await a.keys("Escape");
  await a.page.getByRole("button", { name: "Share" }).click();
  await audit(a, "sharing, in the dark");
  await a.page.getByRole("radio", { name: "Owner" }).check();
  await audit(a, "the owner link, in the dark");
  await a.keys("Escape");
  for (const panel of ["Lesson", "History"]) {
    await a.page.getByRole("button", { name: panel, exact: true }).click();
    await audit(a, `the ${panel} panel, in the dark`);
  }
  await a.page.getByRole("button", { name: "Close history" }).click();
  await a.page.setViewportSize({ width: 390, height: 780 });
  await a.page.getByRole("button", { name: "Style" }).click();
  await audit(a, "the style panel on a phone, in the dark");
  await a.page.getByRole("button", { name: "Menu", exact: true }).click();
  await audit(a, "the menu on a phone, in the dark");
  await a.page.goto(relay.home);
  await a.page.getByText("Test board").waitFor();
  await audit(a, "the home page, in the dark");
});

scenario(
  "the keyboard alone makes, styles and reads a diagram",
  async ({ stage, relay, links }) => {
    const a = await stage.join(links.edit);
    const focused = () => a.page.evaluate(() => document.activeElement.getAttribute("aria-label"));
    const label = async (words) => {
      await a.keys("Enter");
      await a.page.keyboard.type(words);
      await a.keys("Escape");
    };
    await a.keys("r", "Enter");
    await label("Ask");
    await a.keys("Control+ArrowDown");
    await label("Answer");

    await a.keys("Escape", "Tab");
    assert.notEqual(await focused(), "Board", "after Esc, Tab leaves the board");
    await a.page.getByRole("application", { name: "Board" }).focus();
    for (const words of ["Rectangle: Ask. 1 of 3.", "Arrow, from Ask, to Answer. 2 of 3."]) {
      await a.keys("Tab");
      assert.equal(await a.page.locator("#announcer").textContent(), words);
    }

    // F6 takes the focus to the style panel with the selection kept, and back.
    await a.keys("F6", "ArrowRight", "ArrowRight", "F6");
    assert.equal(await focused(), "Board");
    await a.keys("Tab", "Shift+F10", "ArrowDown", "ArrowDown", "ArrowDown", "ArrowDown", "Enter");
    const all = await stored(
      relay,
      links.edit,
      "the duplicate is saved",
      (all) => all.length === 7,
    );
    assert.deepEqual(wordsOf(all), ["Answer", "Answer", "Ask"]);
    assert.equal(all.find((element) => element.type === "arrow").strokeColor, "#e03131");
    assert.equal(await focused(), "Board");
  },
);
