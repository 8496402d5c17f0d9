import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { joinOverWireAs, SLIDES, seesSlide, threeSlides } from "./support/classroom.js";
import { startCluster } from "./support/cluster.js";
import { joinAs, PHONE, press } from "./support/lesson.js";
import { onPort } from "./support/relay.js";
import { scenario } from "./support/scenario.js";
import { until } from "./support/wait.js";

const says = (person, words) => person.page.getByText(words, { exact: true }).waitFor();

async function reload(person) {
  await person.page.reload();
  await person.settles();
}

scenario("the arrows turn slides, and never move a frame", async ({ stage, relay, links }) => {
  const teacher = await joinOverWireAs(stage, links.owner, "Teacher");
  for (const left of [300, 600, 900]) {
    await teacher.keys("f");
    await teacher.drag([
      [left, 300],
      [left + 100, 380],
      [left + 200, 450],
    ]);
  }
  await teacher.settles();
  const places = async () => (await relay.elements(links.view)).map(({ x, y }) => [x, y]);
  const drawn = await places();

  // The key comes before the relay has answered.
  teacher.wire.delay = 150;
  await press(teacher, "Lesson", "Present");
  await teacher.keys("ArrowRight");
  await says(teacher, "2 / 3");
  await press(teacher, "Share");
  await teacher.keys("Escape", "ArrowLeft");
  await says(teacher, "1 / 3");
  await teacher.keys("Control+a", "ArrowRight");
  await says(teacher, "2 / 3");
  await teacher.settles();
  assert.deepEqual(await places(), drawn);
});

scenario("reloads and drops leave a lesson as it was", async ({ stage, relay, links }) => {
  await threeSlides(relay, links);
  const teacher = await joinOverWireAs(stage, links.owner, "Teacher");
  const ann = await joinOverWireAs(stage, links.view, "Ann", PHONE);
  const bob = await joinAs(stage, links.view, "Bob");
  teacher.wire.delay = ann.wire.delay = 40;

  await press(bob, "3 people here");
  await bob.page.locator("#people-list").getByText("Ann").click();
  await says(bob, "Following Ann");
  await press(teacher, "Lesson", "Present", "Next slide");
  await says(bob, "Following Teacher");
  await press(ann, "Raise hand");
  await says(teacher, "Ann raised a hand");
  await press(bob, "Raise hand");
  await bob.pan(0, 4000);
  await says(bob, "Teacher is presenting");

  teacher.wire.cut();
  await says(ann, "Waiting for Teacher");
  teacher.wire.mend();
  await says(ann, "Following Teacher");
  for (const person of [teacher, ann, bob]) await reload(person);
  await says(teacher, "2 / 3");
  await says(teacher, "Ann and 1 more");
  await ann.page.getByRole("button", { name: "Lower hand" }).waitFor();
  await teacher.keys("ArrowRight");
  await seesSlide(ann, SLIDES[2]);
  await says(bob, "Teacher is presenting");

  // A press on the board comes in the very frame in which the glide begins.
  await teacher.keys("h");
  await teacher.page.evaluate(() => {
    const left = { key: "ArrowLeft", bubbles: true, cancelable: true };
    document.body.dispatchEvent(new KeyboardEvent("keydown", left));
    for (const type of ["pointerdown", "pointerup"]) {
      const touch = { pointerType: "touch", pointerId: 7, clientX: 600, clientY: 400 };
      document.getElementById("surface").dispatchEvent(new PointerEvent(type, touch));
    }
  });
  await seesSlide(teacher, SLIDES[1]);
  await seesSlide(ann, SLIDES[1]);

  await press(teacher, "Stop");
  await says(ann, "Teacher has stopped presenting.");
});

scenario("a latecomer on a slow machine follows", async ({ stage, relay, links }) => {
  await threeSlides(relay, links);
  const teacher = await joinAs(stage, links.owner, "Teacher");
  await press(teacher, "Lesson", "Present");
  const late = await joinOverWireAs(stage, links.view, "Late", PHONE, async ({ page, wire }) => {
    // Frames are so rare that the relay says where the board's content is before a glide can start.
    await page.addInitScript(() => {
      window.requestAnimationFrame = (paint) => setTimeout(paint, 600);
    });
    wire.cutSockets();
    page.once("websocket", () => sleep(2200).then(() => wire.mend()));
  });
  await seesSlide(late, SLIDES[0]);
  await teacher.keys("ArrowRight");
  await seesSlide(late, SLIDES[1]);
  await says(late, "Following Teacher");
});

async function failover({ stage }) {
  const [first, second] = await startCluster(stage, ["hall", "library"]);
  const links = await first.newBoard();
  await threeSlides(first, links);
  const teacher = await joinAs(stage, links.owner, "Teacher");
  const student = await joinAs(stage, onPort(links.view, second.port), "Student", PHONE);
  await press(teacher, "Lesson");
  await teacher.page.getByRole("switch", { name: "Closed to newcomers" }).click();
  await press(teacher, "Present");
  await seesSlide(student, SLIDES[0]);

  await first.kill();
  await teacher.keys("ArrowRight");
  await seesSlide(student, SLIDES[1]);
  await teacher.settles();
  const opening = teacher.page.context().waitForEvent("page");
  await press(teacher, "Menu", "Projector view");
  const page = await opening;
  const place = () => page.url().match(/&at=([^,]*)/)?.[1];
  await until("the projector shows the slide", () => Math.abs(place() - SLIDES[1].x - 400) < 5);
  assert.equal(await page.evaluate(() => window.name), "");
}

scenario("presenting and the projector view outlast a relay", failover, { bare: true });
