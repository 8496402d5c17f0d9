import assert from "node:assert/strict";
import { draw, stored, textField, wordsOf } from "./support/editing.js";
import { scribbles } from "./support/elements.js";
import { at, line, seeTheSame } from "./support/person.js";
import { scenario } from "./support/scenario.js";
import { until } from "./support/wait.js";

const ofType = (elements, type) => elements.find((element) => element.type === type);
const tip = ({ x, y, points }) => [x + points.at(-1)[0], y + points.at(-1)[1]].map(Math.round);

scenario(
  "two build a labelled diagram, and one undoes their half",
  async ({ stage, relay, links }) => {
    const link = at(links.edit, 640, 360);
    const [a, b] = await Promise.all([stage.join(link), stage.join(link)]);
    await draw(a, "r", [320, 160], [480, 240], "Ask");
    await draw(b, "o", [800, 160], [960, 240], "Answer");
    await Promise.all([a.seesInkAt([800, 200]), b.seesInkAt([480, 200])]);
    await draw(a, "a", [400, 200], [880, 200], "then");
    await draw(b, "d", [320, 420], [480, 540], "Why?");
    await b.page.getByRole("group", { name: "Fill" }).getByLabel("Green").click();

    // B drags their ellipse, and A sees A's own arrow follow before B lets go.
    await b.seesInkAt([560, 200]);
    await b.press(line([880, 200], [880, 500], 3));
    await a.seesInkAt([800, 500], ["live-layer"]);
    await a.seesPaperAt([750, 200]);
    await b.lift();
    const whole = await stored(
      relay,
      link,
      "the move is saved",
      (all) => ofType(all, "ellipse")?.y === 460,
    );
    assert.deepEqual(wordsOf(whole), ["Answer", "Ask", "Why?", "then"]);
    const arrow = ofType(whole, "arrow");
    assert.equal(arrow.startBinding.elementId, ofType(whole, "rectangle").id);
    assert.equal(arrow.endBinding.elementId, ofType(whole, "ellipse").id);
    assert.ok(tip(arrow)[1] > 440);
    assert.equal(ofType(whole, "diamond").backgroundColor, "#b2f2bb");
    await seeTheSame(a, b);

    await b.keys(...Array(12).fill("Control+z"));
    const half = await stored(relay, link, "B's work has gone", (all) => !ofType(all, "ellipse"));
    assert.deepEqual(wordsOf(half), ["Ask", "then"]);
    assert.deepEqual(tip(ofType(half, "arrow")), [794, 200]);
    await seeTheSame(a, b);

    await b.keys(...Array(12).fill("Control+Shift+z"));
    await stored(relay, link, "it is all back", (all) => {
      return all.length === whole.length && ofType(all, "ellipse").y === 460;
    });
  },
);

scenario(
  "typing goes on through others' edits, undos and clicks",
  async ({ stage, relay, links }) => {
    const link = at(links.edit, 640, 360);
    const [a, b] = await Promise.all([stage.join(link), stage.join(link)]);
    await draw(a, "r", [400, 200], [700, 300]);
    await a.keys("Enter");
    await a.page.keyboard.type("One ");
    await b.drag(line([800, 400], [900, 400], 2));
    await a.seesInkAt([850, 400], ["settled-layer"]);
    await a.page.keyboard.type("two ");
    await b.keys(...Array(5).fill("Control+z"));
    await a.seesPaperAt([850, 400]);

    await until(
      "B sees the words as they are typed",
      async () => (await b.inkIn([450, 230, 200, 40])) > 50,
    );
    await b.keys("v");
    await b.page.mouse.dblclick(550, 250);
    await b.page.locator(".toast", { hasText: "so your words go below it" }).waitFor();
    assert.equal(await textField(b).inputValue(), "");
    await b.keys("Escape");

    await a.page.keyboard.type("three");
    await a.keys("Escape");
    const all = await stored(
      relay,
      link,
      "the words are saved",
      (all) => wordsOf(all)[0] === "One two three",
    );
    assert.equal(all.length, 2);
    await until("the text is free again", async () => {
      if (await textField(b).isVisible()) await b.keys("Escape");
      await b.page.mouse.click(400, 250);
      await b.keys("Enter");
      return (await textField(b).inputValue()) === "One two three";
    });
  },
);

scenario(
  "a composition survives wrapping, and Esc cancels only it",
  async ({ stage, relay, links }) => {
    const a = await stage.join(links.edit);
    await draw(a, "r", [500, 200], [590, 250]);
    await a.keys("Enter");
    const field = textField(a);
    await field.evaluate((element) => {
      window.compositions = 0;
      element.addEventListener("compositionstart", () => (window.compositions += 1));
    });
    const browser = await a.page.context().newCDPSession(a.page);
    const compose = (text) => {
      const caret = { selectionStart: text.length, selectionEnd: text.length };
      return browser.send("Input.imeSetComposition", { text, ...caret });
    };

    const phrase = "きょうはとてもいいてんきですね";
    const oneLine = (await field.boundingBox()).height;
    for (let length = 1; length <= phrase.length; length += 2)
      await compose(phrase.slice(0, length));
    await stored(
      relay,
      links.edit,
      "it is saved in mid-composition",
      (all) => wordsOf(all)[0] === phrase,
    );
    // Without a Japanese font the letters are narrow boxes, and take fewer lines.
    assert.ok((await field.boundingBox()).height >= 2 * oneLine, "the phrase wraps");
    await browser.send("Input.insertText", { text: "今日はとてもいい天気ですね" });
    assert.equal(await a.page.evaluate(() => window.compositions), 1);

    await compose("まちがい");
    await a.keys("Escape");
    await compose("");
    assert.equal(await field.isVisible(), true);
    await a.page.keyboard.insertText(" שלום 😀");
    await a.keys("Escape");
    assert.equal(await field.isVisible(), false);
    const words = "今日はとてもいい天気ですね שלום 😀";
    await stored(relay, links.edit, "the phrase is saved", (all) => wordsOf(all)[0] === words);
  },
);

scenario("a finger draws, styles and deletes on a phone", async ({ stage, relay, links }) => {
  const phone = { viewport: { width: 390, height: 780 }, hasTouch: true, isMobile: true };
  const { page } = await stage.join(links.edit, phone);
  const browser = await page.context().newCDPSession(page);
  const touch = (type, ...points) => {
    const touchPoints = points.map(([x, y]) => ({ x, y }));
    return browser.send("Input.dispatchTouchEvent", { type, touchPoints });
  };
  await page.getByRole("button", { name: "Rectangle" }).tap();
  await touch("touchStart", [80, 150]);
  await touch("touchMove", [280, 280]);
  await touch("touchEnd");
  await page.getByRole("button", { name: "Style" }).tap();
  await page.getByRole("group", { name: "Fill" }).getByLabel("Blue").tap();
  await stored(relay, links.edit, "it is blue", ([shape]) => shape?.backgroundColor === "#a5d8ff");

  await touch("touchStart", [180, 220]);
  await page.getByRole("menu").waitFor();
  await touch("touchEnd");
  await page.getByRole("menuitem", { name: "Delete" }).tap();
  await stored(relay, links.edit, "it has gone", (all) => all.length === 0);
});

scenario(
  "the grid covers the whole window at once, and is remembered",
  async ({ stage, links }) => {
    const a = await stage.join(links.edit);
    const plain = await a.picture();
    await a.keys("Control+'");
    await until("the grid shows", async () => (await a.picture()) !== plain);
    await seeTheSame(a, await stage.join(links.edit, { beside: a }));
  },
);

scenario(
  "a page of ink looks the same in mid-drag as where it lands",
  async ({ stage, relay, links }) => {
    await relay.import(links.edit, scribbles(150, [400, 200, 200, 150], 30));
    const a = await stage.join(at(links.edit, 640, 360));
    await a.keys("Control+a");
    await a.press(line([500, 275], [900, 425], 4));
    const [from, to] = [
      [380, 170, 280, 210],
      [810, 355, 180, 140],
    ];
    await until(
      "the ink has left",
      async () => (await a.inkIn(from)) === 0 && (await a.inkIn(to)) > 0,
    );
    const carried = await a.inkIn(to, ["live-layer"]);
    await a.lift();
    await until("as much ink has landed", async () => {
      return Math.abs((await a.inkIn(to, ["settled-layer"])) / carried - 1) < 0.02;
    });
  },
);
