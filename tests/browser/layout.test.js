import assert from "node:assert/strict";
import { join } from "node:path";
import { textField } from "./support/editing.js";
import { element, text } from "./support/elements.js";
import { joinAs, press } from "./support/lesson.js";
import { scenario } from "./support/scenario.js";
import { until } from "./support/wait.js";

const TOUCH = { hasTouch: true, isMobile: true, reducedMotion: "reduce" };
const DEVICES = [
  { viewport: { width: 320, height: 568 }, ...TOUCH },
  { viewport: { width: 844, height: 390 }, ...TOUCH },
  { viewport: { width: 1280, height: 800 }, reducedMotion: "reduce" },
];
const SLIDE = [2000, 0, 800, 500];

/** Runs in the page: says what overlaps or sticks out. Nothing may cover `clear`, if it is given. */
function findFaults(clear) {
  const nameOf = (it) => it.id || it.getAttribute("aria-label") || it.textContent.trim();
  const shown = (selector, within = document) =>
    [...within.querySelectorAll(selector)]
      .filter((it) => it.checkVisibility({ visibilityProperty: true }))
      .map((it) => ({ it, name: nameOf(it), box: it.getBoundingClientRect() }));
  const overlap = (a, b) =>
    Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1 &&
    Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 1;
  const holds = (outer, inner) =>
    inner.left > outer.left - 1 &&
    inner.right < outer.right + 1 &&
    inner.top > outer.top - 1 &&
    inner.bottom < outer.bottom + 1;
  const faults = [];
  const check = (parts, outer) => {
    parts.forEach(({ name, box }, index) => {
      if (outer && !holds(outer.box, box)) faults.push(`${name} leaves ${outer.name}`);
      for (const other of parts.slice(index + 1)) {
        if (overlap(box, other.box)) faults.push(`${name} overlaps ${other.name}`);
      }
    });
  };

  if (clear && clear[2] < 200) faults.push("the slide is tiny");
  const panels = shown("#board-page :is(.island, .menu), .toast");
  const kept = clear ? [{ name: "the slide", box: new DOMRect(...clear) }] : [];
  check([...panels, ...kept], {
    name: "the window",
    box: new DOMRect(0, 0, innerWidth, innerHeight),
  });
  for (const panel of panels) {
    const scrolls = getComputedStyle(panel.it).overflowY === "auto";
    check(shown("button, input, select, #status", panel.it), scrolls ? undefined : panel);
  }
  return panels.length > 1 ? faults : ["there are no controls"];
}

/** Where the slide is in the window. */
function slideBox(person) {
  const [x, y, zoom] = person.place() ?? [0, 0, 1];
  const { width, height } = person.page.viewportSize();
  const [left, top, across, down] = SLIDE;
  return [width / 2 + (left - x) * zoom, height / 2 + (top - y) * zoom, across * zoom, down * zoom];
}

/** Checks the layout once it has come to rest. */
async function look(person, state, clear = () => undefined) {
  let faults = [];
  const isSound = async () => {
    faults = await person.page.evaluate(findFaults, clear(person));
    return faults.length === 0;
  };
  await until(state, isSound).catch((error) => faults.push(error.message));
  const { width, height } = person.page.viewportSize();
  for (const colorScheme of process.env.SHOTS ? ["dark", "light"] : []) {
    await person.page.emulateMedia({ colorScheme });
    await person.page.locator(`[data-theme=${colorScheme}] #surface`).waitFor();
    await person.settles();
    // Squares are repainted over several frames.
    let last;
    await until("the picture is still", async () => {
      const before = last;
      await person.nextFrame();
      last = await person.picture();
      return last === before;
    });
    const name = `${width}x${height}-${state.replace(/\W+/g, "-")}-${colorScheme}.png`;
    await person.page.screenshot({ path: join(process.env.SHOTS, name) });
  }
  assert.deepEqual(faults, [], state);
}

async function lookWhileEditing(person, role) {
  const isPhone = await person.page.locator("#more-tools").isVisible();
  await look(person, `${role}, with the pen`);
  if (isPhone) {
    await press(person, "More tools");
    await look(person, `${role}, with all tools`);
  }
  await press(person, "Sticky note");
  await person.keys("Enter");
  await textField(person).waitFor();
  await person.page.keyboard.insertText("Why is the sky blue?");
  await look(person, `${role}, typing`);
  await person.keys("Escape");
  await look(person, `${role}, with a selection`);
  if (isPhone) {
    await press(person, "Style");
    await look(person, `${role}, with the palette`);
    await press(person, "Style");
  }
  await person.keys("Delete", "p");
}

for (const device of DEVICES) {
  const { width, height } = device.viewport;
  scenario(`no control covers another at ${width} x ${height}`, async ({ stage, relay }) => {
    const links = await relay.newBoard("Light and colour, week three");
    await relay.import(links.owner, [
      element("frame", ...SLIDE, { name: "Scattering" }),
      text(2040, 30, "Why is the sky blue?", { fontSize: 56 }),
      element("ellipse", 2300, 170, 200, 200, { backgroundColor: "#a5d8ff", fillStyle: "solid" }),
      text(2440, 440, "Rayleigh, 1871", { fontSize: 40 }),
    ]);
    const arrive = (link, name) => joinAs(stage, `${link}&at=0,0,1`, name, device);
    const owner = await arrive(links.owner, "Ms Okonkwo-Lindqvist");
    const editor = await arrive(links.edit, "Bartholomew");
    const viewer = await arrive(links.view, "Chandrasekhar");

    await look(owner, "owner, arriving");
    await press(owner, "No, thanks");
    await lookWhileEditing(owner, "owner");
    await lookWhileEditing(editor, "editor");
    await look(viewer, "viewer");

    await press(owner, "Lesson", "Present", "Next slide");
    await look(owner, "owner, presenting", slideBox);
    await look(editor, "editor, following", slideBox);
    await look(viewer, "viewer, following", slideBox);
    for (const [person, role] of [
      [owner, "owner"],
      [viewer, "viewer"],
    ]) {
      await press(person, "Menu", "Slides");
      await look(person, `${role}, with the strip`, slideBox);
      await press(person, "Close the slides");
    }
    await press(viewer, "Raise hand");
    await owner.page.locator("#hands-bar").waitFor();
    await look(owner, "owner, with a hand raised", slideBox);
    await press(owner, "Lesson", "Buzzer", "Ask");
    for (const [person, role] of [
      [editor, "editor"],
      [viewer, "viewer"],
    ]) {
      await person.page.locator("#buzz").waitFor();
      await look(person, `${role}, with the buzzer`, slideBox);
    }
  });
}
