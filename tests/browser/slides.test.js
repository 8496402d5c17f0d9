import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { onScreen, seesSlide } from "./support/classroom.js";
import { element, text } from "./support/elements.js";
import { confirm, joinAs, PHONE, press } from "./support/lesson.js";
import { scenario } from "./support/scenario.js";
import { until } from "./support/wait.js";

/** Slides in a column, close enough for a phone to have several in view. */
const slide = (number) => ({ x: 3000, y: 560 * number, width: 800, height: 500 });
const says = (person, words) => person.page.getByText(words, { exact: true }).waitFor();
const tile = (person, name) => person.page.getByRole("option", { name, exact: true });

function deck(relay, links, count) {
  const slides = Array.from({ length: count }, (_, number) => {
    const { x, y, width, height } = slide(number);
    const frame = element("frame", x, y, width, height, { name: `Part ${number + 1}` });
    return [frame, text(x + 60, y + 60, `Topic ${number + 1}`, { fontSize: 120 })];
  });
  return relay.import(links.owner, slides.flat());
}

scenario("a long deck is reordered, added to and cut in the strip", async (setting) => {
  const { stage, relay, links } = setting;
  await deck(relay, links, 1000);
  const ann = await joinAs(stage, links.edit, "Ann");
  await seesSlide(ann, slide(0));
  await press(ann, "1 / 1000");
  await ann.keys("End");
  await seesSlide(ann, slide(999));
  await tile(ann, "Slide 1,000: Part 1000").waitFor();
  assert.ok((await ann.page.locator(".slide").count()) < 12);
  await until("a thumbnail that was never in the window is painted", () =>
    tile(ann, "Slide 996: Part 996")
      .locator("canvas")
      .evaluate((canvas) => {
        const { data } = canvas.getContext("2d").getImageData(8, 8, 80, 30);
        return data.some((value, index) => index % 4 === 0 && value < 100 && data[index + 3]);
      }),
  );

  await ann.keys("Home");
  await tile(ann, "Slide 1: Part 1").dragTo(tile(ann, "Slide 3: Part 3"), { steps: 4 });
  await tile(ann, "Slide 3: Part 1").waitFor();
  await ann.keys("Shift+ArrowLeft");
  await tile(ann, "Slide 2: Part 1").waitFor();
  await press(ann, "Add a blank page");
  await says(ann, "3 / 1001");
  await tile(ann, "Slide 4: Part 3").click();
  await press(ann, "Slide actions");
  await ann.page.getByRole("switch", { name: "Skip slide" }).click();
  await tile(ann, "Slide 1: Part 2").click();
  await ann.keys("Delete");
  await confirm(ann);
  await tile(ann, "Slide 3: Part 3, skipped").waitFor();
  await ann.settles();
  const words = (await relay.elements(links.view)).map((it) => it.text);
  assert.ok(words.includes("Topic 1") && !words.includes("Topic 2"));

  const bob = await joinAs(stage, links.view, "Bob");
  await seesSlide(bob, slide(0));
  await bob.keys("ArrowRight", "PageDown");
  await says(bob, "4 / 1000");
  await seesSlide(bob, slide(3));
});

scenario("a class sees one slide at a time, on its paper", async ({ stage, relay, links }) => {
  await deck(relay, links, 4);
  const teacher = await joinAs(stage, `${links.owner}&at=3400,810,1`, "Teacher");
  const ann = await joinAs(stage, links.view, "Ann", PHONE);
  const fingers = await ann.page.context().newCDPSession(ann.page);
  for (const [type, x] of [
    ["touchStart", 300],
    ["touchMove", 200],
    ["touchMove", 100],
    ["touchEnd"],
  ]) {
    await fingers.send("Input.dispatchTouchEvent", { type, touchPoints: x ? [{ x, y: 420 }] : [] });
  }
  await says(ann, "2 / 4");

  await press(teacher, "Menu", "Paper…");
  await teacher.page.getByRole("radio", { name: "Yellow" }).check();
  await press(teacher, "Close", "Lesson", "Present");
  await says(teacher, "2 / 4");
  await teacher.keys("ArrowRight");
  await seesSlide(ann, slide(2));
  await until("Ann has the paper", () =>
    ann.page.locator("#settled-layer").evaluate((canvas) => {
      return canvas.getContext("2d").getImageData(200, 480, 1, 1).data.join() === "255,249,219,255";
    }),
  );
  const isAlone = async () => {
    const clip = await ann.page
      .locator("#settled-layer")
      .evaluate((it) => getComputedStyle(it).clipPath);
    const [top, , bottom = top] = clip.match(/\d+/g)?.map(Number) ?? [];
    const [above, below] = [1, 3].map((number) => onScreen(ann, slide(number)));
    return top >= above.y + above.height - 1 && PHONE.viewport.height - bottom <= below.y + 1;
  };
  await until("the neighbours are hidden", isAlone);
  const held = String(ann.place());
  await teacher.pan(0, 20);
  await until("Ann has followed the nudge", () => String(ann.place()) !== held);
  await until("they are still hidden", isAlone);

  await press(teacher, "Stop");
  await says(ann, "3 / 4");
});

scenario("a follower has the next slide's picture, and no later one", async (setting) => {
  const { stage, relay, links } = setting;
  const svg = (fill) =>
    `<svg xmlns="http://www.w3.org/2000/svg" width="8" height="8"><path d="M0 0h8v8H0z" fill="${fill}"/></svg>`;
  const [elements, files] = [[], {}];
  for (const [number, fill] of ["red", "green", "blue"].entries()) {
    const x = 9000 * number;
    elements.push(
      element("frame", x, 0, 800, 500),
      element("image", x, 0, 400, 400, { fileId: fill }),
    );
    files[fill] = {
      mimeType: "image/svg+xml",
      dataURL: `data:image/svg+xml;base64,${btoa(svg(fill))}`,
    };
  }
  const file = join(relay.folder, "deck.excalidraw");
  writeFileSync(file, JSON.stringify({ type: "excalidraw", elements, files }));
  await relay.import(links.owner, file);
  await press(await joinAs(stage, links.owner, "Teacher"), "Lesson", "Present");

  const projector = await stage.visit("about:blank");
  const fetched = new Set();
  projector.page.on("request", (it) => it.url().includes("/blobs/") && fetched.add(it.url()));
  await projector.page.goto(links.view.replace("#", "?projector#"));
  await until("two pictures have been fetched", () => fetched.size >= 2);
  await seesSlide(projector, { x: 0, y: 0, width: 800, height: 500 });
  assert.equal(fetched.size, 2);
});
