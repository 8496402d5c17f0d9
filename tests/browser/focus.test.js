import assert from "node:assert/strict";
import { chooseFromMenu, draw, stored, textField, wordsOf } from "./support/editing.js";
import { scenario } from "./support/scenario.js";
import { until } from "./support/wait.js";

const focused = ({ page }) => page.evaluate(() => document.activeElement.id);
const toolInHand = ({ page }) =>
  page.locator("#toolbar [aria-pressed=true]").getAttribute("data-tool");

scenario("keys stay text after a click on any control", async ({ stage, relay, links }) => {
  const a = await stage.join(links.owner);
  const click = (selector) => a.page.locator(selector).click();
  await a.keys("t", "Enter");
  let words = "text";
  await a.page.keyboard.type(words);
  const detours = {
    "Zoom in": () => click("#zoom-in"),
    Fit: () => click("#fit-all"),
    "the opacity thumb": async () => {
      const slider = a.page.getByRole("slider", { name: "Opacity" });
      const { width, height } = await slider.boundingBox();
      await slider.click({ position: { x: width - 8, y: height / 2 } });
    },
    "the minimap": () => click("#toggle-minimap"),
    "the status": () => click("#status"),
    "a dialog": () => click("[data-opens=share]").then(() => a.keys("Escape")),
    "a list": () => click("#open-people").then(() => a.keys("Escape")),
    "a side panel": () => click("#open-lesson"),
    nothing: () => a.page.evaluate(() => document.activeElement.blur()),
  };
  for (const [name, detour] of Object.entries(detours)) {
    await detour();
    await a.keys("Backspace", "r", "x");
    words = `${words.slice(0, -1)}rx`;
    assert.equal(await textField(a).inputValue(), words, `after ${name}`);
  }
  assert.equal(await a.page.locator("#xray").isVisible(), false);
  await a.keys("Escape");
  await stored(relay, links.edit, "the text is saved", (all) => wordsOf(all)[0] === words);
});

scenario("whatever closes gives the keys back to the board", async ({ stage, relay, links }) => {
  const a = await stage.join(links.owner);
  const click = (selector) => a.page.locator(selector).click();
  const escaped = (open) => () => open().then(() => a.keys("Escape"));
  await draw(a, "r", [400, 200], [500, 300]);
  const detours = {
    "Share and Esc": escaped(() => click("[data-opens=share]")),
    "Share and Close": () => click("[data-opens=share]").then(() => click("#share [data-closes]")),
    "a click beside Help": () => chooseFromMenu(a, "Help").then(() => a.page.mouse.click(4, 400)),
    Export: escaped(() => chooseFromMenu(a, "Export…")),
    "the menu": escaped(() => click("[aria-label=Menu]")),
    "the menu's button twice": () => a.page.locator("[aria-label=Menu]").dblclick(),
    "an entry in the menu": () => chooseFromMenu(a, "Keep the tool in hand"),
    People: escaped(() => click("#open-people")),
    Search: escaped(() => click("#open-search")),
    "the context menu": escaped(() => a.keys("Shift+F10")),
    Lesson: escaped(() => click("#open-lesson")),
    "X-ray": () => click("#toggle-xray").then(() => click("#close-xray")),
    "F6 and Esc": escaped(() => a.keys("F6")),
    "Share by keyboard": escaped(() => a.page.locator("[data-opens=share]").press("Enter")),
  };
  for (const [name, detour] of Object.entries(detours)) {
    await detour();
    assert.equal(await focused(a), "surface", `after ${name}`);
    await a.keys("ArrowRight");
  }
  const moved = 400 + Object.keys(detours).length;
  await stored(relay, links.edit, "each arrow nudged the box", ([box]) => box?.x === moved);
});

scenario("AltGr types signs, and is neither Alt nor Ctrl", async ({ stage, links }) => {
  const a = await stage.join(links.edit);
  // As Windows reports it. Playwright's own keyboard is always American.
  const altGr = (key, code) =>
    a.page.locator("#surface").evaluate(
      (surface, pressed) => {
        const held = { ctrlKey: true, altKey: true, modifierAltGraph: true, bubbles: true };
        surface.dispatchEvent(new KeyboardEvent("keydown", { ...pressed, ...held }));
      },
      { key, code },
    );
  await draw(a, "r", [400, 200], [500, 300]);
  const before = await toolInHand(a);
  // German, German and Polish, which would be the eraser, the minimap and undo.
  await altGr("€", "KeyE");
  await altGr("µ", "KeyM");
  await altGr("ż", "KeyZ");
  await a.settles();
  assert.equal(await toolInHand(a), before);
  assert.equal(await a.page.locator("#minimap").isVisible(), false);
  assert.equal(await a.page.locator("#redo").isEnabled(), false);
  // Brazilian.
  await altGr("/", "KeyQ");
  await until("Search opens", async () => (await focused(a)) === "search-text");
});

scenario("the menu doesn't offer to cut what is locked", async ({ stage, links }) => {
  const a = await stage.join(links.edit);
  const item = (name) => a.page.getByRole("menuitem", { name });
  await draw(a, "r", [400, 200], [500, 300]);
  await a.keys("Shift+F10");
  assert.equal(await item(/^Cut/).isVisible(), true);
  await item(/^Lock/).click();
  await a.page.mouse.click(450, 200, { button: "right" });
  await item(/^Unlock/).waitFor();
  assert.equal(await item(/^Copy/).isVisible(), true);
  assert.equal(await item(/^Cut/).isVisible(), false);
});
