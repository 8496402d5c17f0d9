import assert from "node:assert/strict";
import { stored, textField, wordsOf } from "./support/editing.js";
import { PHONE } from "./support/lesson.js";
import { line } from "./support/person.js";
import { scenario } from "./support/scenario.js";
import { fingersOf } from "./support/touch.js";
import { until } from "./support/wait.js";

const button = ({ page }, name) => page.getByRole("button", { name, exact: true });

async function startTyping(person, at, words) {
  await button(person, "Text").tap();
  await person.page.touchscreen.tap(...at);
  await textField(person).waitFor();
  await person.page.keyboard.insertText(words);
}

scenario(
  "a tap that closes a menu or the palette draws no dot",
  async ({ stage, relay, links }) => {
    const a = await stage.join(links.edit, PHONE);
    for (const [opener, opened] of [
      ["Style", "#styles"],
      ["Menu", "#main-menu"],
      ["More tools", "[data-tool=laser]"],
    ]) {
      await button(a, opener).tap();
      await a.page.locator(opened).waitFor();
      await a.page.touchscreen.tap(350, 150);
      await a.page.locator(opened).waitFor({ state: "hidden" });
    }

    // A stroke that closes the palette is meant, from its first point.
    await button(a, "Style").tap();
    const fingers = await fingersOf(a);
    await fingers.down([50, 200]);
    for (const point of line([54, 200], [250, 200])) await fingers.move(point);
    await fingers.lift();
    const all = await stored(relay, links.edit, "the stroke is saved", (all) =>
      all.some(({ width }) => width > 197),
    );
    assert.equal(all.length, 1);
  },
);

scenario(
  "a pinch while typing zooms the board, and not the page",
  async ({ stage, relay, links }) => {
    const a = await stage.join(links.edit, PHONE);
    await startTyping(a, [60, 300], "one two three four five");
    const fingers = await fingersOf(a);
    const pinch = async ([x, y], apart) => {
      const pair = (spread) => [
        [x - spread, y],
        [x + spread, y],
      ];
      await fingers.down(pair(apart)[0]);
      await fingers.down(...pair(apart));
      for (let step = 1; step <= 6; step += 1) await fingers.move(...pair(apart * (1 + step / 6)));
      await fingers.lift();
      await a.nextFrame();
      assert.equal(await a.page.evaluate(() => visualViewport.scale), 1);
    };
    const { x, y, width, height } = await textField(a).boundingBox();
    await pinch([x + width / 2, y + height / 3], 30);
    await until("the board is zoomed", () => a.place()?.[2] > 1.8);
    await pinch([120, 34], 25);

    await a.page.keyboard.type("!");
    await stored(relay, links.edit, "typing goes on", (all) => wordsOf(all)[0]?.endsWith("five!"));
  },
);

scenario(
  "the view follows the caret, and keeps it above the keyboard",
  async ({ stage, links }) => {
    const a = await stage.join(links.edit, PHONE);
    const fieldIs = (what, test) => until(what, async () => test(await textField(a).boundingBox()));
    await startTyping(a, [200, 650], "a line that is far too long for the window of any phone");
    // The field has 40 px to spare after its last letter.
    await fieldIs("the line's end shows", ({ x, width }) => x < 0 && x + width - 40 < 390);
    await a.keys("Home");
    await fieldIs("the line's start shows", ({ x }) => x >= 0 && x < 100);

    await a.keys("End");
    for (const words of ["two", "three", "four", "five", "six", "seven"]) {
      await a.keys("Enter");
      await a.page.keyboard.insertText(words);
    }
    const undo = await button(a, "Undo").boundingBox();
    // The field reaches 10 px below its last line.
    await fieldIs(
      "the last line is above Undo",
      ({ x, y, height }) => x >= 0 && y + height - 12 < undo.y,
    );

    // Headless Chromium has no keyboard to raise, so this does what one does.
    await a.page.evaluate(() => {
      Object.defineProperty(visualViewport, "height", { value: 400 });
      visualViewport.dispatchEvent(new Event("resize"));
    });
    await fieldIs("the last line is above the keyboard", ({ y, height }) => y + height - 12 < 400);

    await a.pan(0, 800);
    await fieldIs("the person has panned away", ({ y }) => y < -300);
    await a.keys("!");
    await fieldIs("the next key brings it back", ({ y, height }) => y + height > 60);
  },
);
