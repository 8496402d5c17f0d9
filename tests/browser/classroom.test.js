import assert from "node:assert/strict";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { joinOverWireAs, onScreen, SLIDES, seesSlide, threeSlides } from "./support/classroom.js";
import { confirm, joinAs, PHONE, press } from "./support/lesson.js";
import { line } from "./support/person.js";
import { scenario } from "./support/scenario.js";
import { restingBox, until } from "./support/wait.js";

const says = (person, words) => person.page.getByText(words, { exact: true }).first().waitFor();
const button = (person, name) => person.page.getByRole("button", { name, exact: true });

/** A double click as a person makes it: the page has time to change between its two halves. */
async function clickTwice(person, target, hasChanged) {
  // Any sooner after a press nearby, and the first half would be the second half of that one.
  await person.page.waitForTimeout(500);
  await target.click({ trial: true });
  const { x, y, width, height } = await restingBox(target);
  const input = await person.page.context().newCDPSession(person.page);
  const began = Date.now() / 1000;
  for (const clickCount of [1, 2]) {
    const at = { x: x + width / 2, y: y + height / 2, timestamp: began + clickCount / 5 };
    for (const type of ["mousePressed", "mouseReleased"]) {
      await input.send("Input.dispatchMouseEvent", { type, button: "left", clickCount, ...at });
    }
    if (clickCount === 1) await hasChanged();
  }
  await person.nextFrame();
}

scenario("no control of a lesson moves under the pointer", async ({ stage, relay, links }) => {
  const teacher = await joinOverWireAs(stage, links.owner, "Teacher");
  const ann = await joinAs(stage, links.view, "Ann", PHONE);
  const bob = await joinAs(stage, links.view, "Bob", PHONE);
  teacher.wire.delay = 40;
  await press(ann, "Raise hand");
  await says(teacher, "Ann raised a hand");
  await press(bob, "Raise hand");
  await says(teacher, "Ann and 1 more");
  await clickTwice(teacher, button(teacher, "Give the pen"), async () => {
    await says(teacher, "Bob raised a hand");
  });
  await ann.page.locator("#open-people").tap();
  await ann.page.getByRole("textbox", { name: "Your name" }).fill("Annie");
  await ann.keys("Enter", "Escape");
  await says(teacher, "Annie has the pen");
  await says(teacher, "Bob raised a hand");

  // Bob's row is the first while his hand is up, and stays so while it is pointed at.
  await press(teacher, "Lesson");
  const names = () => teacher.page.locator("#roll-here .name").allInnerTexts();
  await press(teacher, "Lower the hand of Bob");
  await button(teacher, "Lower the hand of Bob").waitFor({ state: "hidden" });
  assert.deepEqual(await names(), ["Bob", "Annie", "Teacher"]);
  await teacher.page.mouse.move(300, 400);
  await until("the list is in order", async () => (await names())[0] === "Annie");

  await press(teacher, "Buzzer", "Ask");
  const buzz = await restingBox(button(ann, "Buzz"));
  await ann.page.touchscreen.tap(buzz.x + buzz.width - 6, buzz.y + buzz.height / 2);
  await says(ann, "You were first!");
  assert.deepEqual(await restingBox(button(ann, "Buzzed")), buzz);
  await teacher.settles();
  assert.deepEqual(await relay.elements(links.view), [], "a second click drew on the board");
});

scenario("the rules say what they are", async ({ stage, links }) => {
  const teacher = await joinAs(stage, links.owner, "Teacher");
  await press(teacher, "Lesson");
  await teacher.page.getByRole("switch", { name: "Read-only for editors" }).click();
  const seats = teacher.page.getByRole("textbox", { name: "Seat limit" });
  await seats.fill("1,5");
  await teacher.keys("Enter");
  await teacher.page.getByText("The seat limit is a whole number").waitFor();
  assert.equal(await seats.inputValue(), "");

  await stage.join(links.view.replace("#", "?projector#"), { beside: teacher });
  const editor = await joinAs(stage, links.edit, "Editor");
  await says(editor, "The owner made it read-only");
  await until("the editor has heard of the others", async () => {
    return (await editor.page.locator("#people-list .name").allTextContents()).includes("Teacher");
  });
  await button(editor, "2 people here").waitFor();
});

scenario("history names whose work goes, and asks first", async ({ stage, relay, links }) => {
  const teacher = await joinOverWireAs(stage, links.owner, "Teacher");
  const sams = [await joinAs(stage, links.edit, "Sam"), await joinAs(stage, links.edit, "Sam")];
  const strokes = async () => (await relay.elements(links.view)).length;
  const draw = async (person, y) => {
    await person.drag(line([400, y], [600, y]));
    await person.settles();
  };
  await draw(sams[0], 200);
  await draw(sams[1], 250);

  await teacher.page.route("**/history", (route) => route.abort(), { times: 9 });
  await press(teacher, "Lesson", "History");
  await teacher.page.getByText("The history can’t be read").waitFor();
  assert.ok(await teacher.page.getByText("No changes yet").isHidden());
  await teacher.page.unrouteAll();
  await press(teacher, "Try again");
  await says(teacher, "All changes");
  const listed = () => teacher.page.locator("#contributors .name").allInnerTexts();
  assert.equal(new Set(await listed()).size, 2, "two people of one name look alike");

  teacher.wire.delay = 40;
  const question = teacher.page.locator("#confirm");
  const takeBack = teacher.page.getByRole("button", { name: /^Take back: Sam/ }).first();
  await clickTwice(teacher, takeBack, () => question.waitFor());
  assert.ok(await question.isVisible(), "the second click answered the question");
  assert.equal(await strokes(), 2);
  await confirm(teacher);
  await teacher.page.getByRole("button", { name: /^Undo: Took back/ }).waitFor();
  assert.equal(await strokes(), 1);
  assert.match((await listed())[0], /^Took back/);

  // Bea writes while History is open, and Cal while the question is.
  await teacher.keys("Home");
  const [bea, cal] = [
    await joinAs(stage, links.edit, "Bea"),
    await joinAs(stage, links.edit, "Cal"),
  ];
  await draw(bea, 300);
  await button(teacher, "Take back: Bea").waitFor();
  await press(teacher, "Restore");
  await question.getByText(/the work of .*Bea/).waitFor();
  await draw(cal, 350);
  await confirm(teacher);
  await question.getByText(/the work of .*Cal/).waitFor();
  assert.equal(await strokes(), 3);
  await confirm(teacher);
  await until("the board is as it began", async () => (await strokes()) === 0);
});

const SIZES = [
  { width: 320, height: 568 },
  { width: 844, height: 390 },
  { width: 1280, height: 800 },
];

/** Runs in the page: the box of each group of controls, and of each button that pokes out of one. */
function measureControls() {
  const boxOf = (element) => ({ id: element.id, ...element.getBoundingClientRect().toJSON() });
  const shown = (selector, within = document) =>
    [...within.querySelectorAll(selector)].filter((element) => element.offsetWidth > 0);
  const groups = shown("#board-page :is(.island, #buzzer)");
  const pokesOut = (inner, outer) =>
    inner.left < outer.left || inner.right > outer.right || inner.bottom > outer.bottom;
  const window = { left: 0, right: innerWidth, bottom: innerHeight };
  const own = shown("#lesson-bars > *, #buzzer, #view-only");
  const overflowing = own.flatMap((group) => [
    ...shown("button", group).filter((button) => pokesOut(boxOf(button), boxOf(group))),
    ...(pokesOut(boxOf(group), window) ? [group] : []),
  ]);
  return { boxes: groups.map(boxOf), overflowing: overflowing.map((element) => element.id) };
}

function overlap(a, b) {
  const across = Math.min(a.x + a.width, b.x + b.width) - Math.max(a.x, b.x);
  return across > 1 && Math.min(a.y + a.height, b.y + b.height) - Math.max(a.y, b.y) > 1;
}

async function faultsOfLayout(person, slide) {
  const { boxes, overflowing } = await person.page.evaluate(measureControls);
  if (slide) boxes.push({ id: "the slide", ...onScreen(person, slide) });
  const clashes = boxes.flatMap((a, index) =>
    boxes.slice(0, index).flatMap((b) => (overlap(a, b) ? [`${a.id} meets ${b.id}`] : [])),
  );
  return [...clashes, ...overflowing.map((id) => `${id} overflows`)];
}

/** With `SHOTS=FOLDER`, it leaves a picture of each layout there. */
async function checkLayouts(person, name, slide) {
  for (const size of SIZES) {
    const before = String(person.place());
    await person.page.setViewportSize(size);
    let faults = ["the slide was not fitted again"];
    const isClear = async () => {
      if (slide && String(person.place()) === before) return false;
      faults = await faultsOfLayout(person, slide);
      return faults.length === 0;
    };
    await until("nothing is covered", isClear).catch(() => {});
    for (const colorScheme of process.env.SHOTS ? ["dark", "light"] : []) {
      mkdirSync(process.env.SHOTS, { recursive: true });
      await person.page.emulateMedia({ colorScheme });
      await person.settles();
      const file = `lesson-${name}-${size.width}x${size.height}-${colorScheme}.png`;
      await person.page.screenshot({ path: join(process.env.SHOTS, file), animations: "disabled" });
    }
    assert.deepEqual(faults, [], `${name} at ${size.width} x ${size.height}`);
    if (slide) await seesSlide(person, slide);
  }
}

scenario("no bar covers the slide or another control", async ({ stage, relay, links }) => {
  await threeSlides(relay, links);
  const teacher = await joinAs(stage, links.owner, "Ms Featherstonehaugh", { hasTouch: true });
  const ann = await joinAs(stage, links.edit, "Annabel Montgomery", PHONE);
  const bob = await joinAs(stage, links.view, "Bob", PHONE);
  await press(teacher, "Lesson");
  await teacher.page.getByRole("switch", { name: "Read-only for editors" }).click();
  await press(teacher, "Present");
  await seesSlide(ann, SLIDES[0]);
  await checkLayouts(ann, "following", SLIDES[0]);

  await press(ann, "Raise hand");
  await press(teacher, "Give the pen");
  await press(bob, "Raise hand");
  await says(teacher, "Bob raised a hand");
  await says(ann, "You have the pen");
  await Promise.all([
    checkLayouts(teacher, "presenting", SLIDES[0]),
    checkLayouts(ann, "pen", SLIDES[0]),
  ]);

  await press(teacher, "Lesson", "Buzzer");
  const question = "Which of the three is the largest, and by how much? ".repeat(3);
  await teacher.page.getByRole("textbox", { name: "Question" }).fill(question);
  await press(teacher, "Ask");
  await button(bob, "Buzz").waitFor();
  await checkLayouts(bob, "buzzer", SLIDES[0]);
  await press(ann, "Buzz");
  await press(bob, "Buzz");
  await says(ann, "You were first!");
  await Promise.all([
    checkLayouts(bob, "buzzed", SLIDES[0]),
    checkLayouts(ann, "pen-buzzed"),
    checkLayouts(teacher, "asking"),
  ]);
});
