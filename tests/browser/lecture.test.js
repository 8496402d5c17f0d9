import assert from "node:assert/strict";
import { onScreen } from "./support/classroom.js";
import { startCluster } from "./support/cluster.js";
import { element, text } from "./support/elements.js";
import { confirm, joinAs, PHONE, press, staysNear } from "./support/lesson.js";
import { line, seeTheSame } from "./support/person.js";
import { onPort } from "./support/relay.js";
import { scenario } from "./support/scenario.js";
import { until } from "./support/wait.js";

/** `[4, number, seed, [object]]` in MessagePack, up to the object's id. */
const EDIT = /9404[0-7].cf.{16}91(c4..|c5....)/;
const SAVED = /920b91../;
const REFUSED_AS_READ_ONLY = /930c..9104/;

/** Runs in the page: sends frames on a socket of its own, and gives the answer to the edit. */
function sendByHand({ frames, answers }) {
  const socket = new WebSocket(`ws://${location.host}/ws`);
  socket.binaryType = "arraybuffer";
  const bytes = (hex) => Uint8Array.from(hex.match(/../g), (pair) => Number.parseInt(pair, 16));
  socket.onopen = () => {
    for (const hex of frames) socket.send(bytes(hex));
  };
  return new Promise((done) => {
    socket.onmessage = ({ data }) => {
      const pairs = Array.from(new Uint8Array(data), (byte) => byte.toString(16).padStart(2, "0"));
      const answer = answers.find((pattern) => pattern.test(pairs.join("")));
      if (answer) done(answer.source, socket.close());
    };
  });
}

/** Sends the student's last stroke again as a new object, without the page's help. */
function forgeStroke(student, id) {
  const sent = student.sent.findLast((hex) => EDIT.test(hex));
  const { index, 0: head } = sent.match(EDIT);
  const edit = head + id.repeat(16) + sent.slice(index + head.length + 32);
  const answers = [SAVED, REFUSED_AS_READ_ONLY];
  return student.page.evaluate(sendByHand, { frames: [student.sent[0], edit], answers });
}

async function lesson({ stage }) {
  const [first, second] = await startCluster(stage, ["hall", "library"]);
  const links = await first.newBoard();
  await first.import(
    links.owner,
    [9000, 5000].map((x) => element("frame", x, 0, 800, 500)),
  );
  const strokes = async () => (await first.elements(links.view)).length - 2;
  const teacher = await joinAs(stage, links.owner, "Teacher");
  const student = await joinAs(stage, onPort(links.view, second.port), "Student", PHONE);

  await press(teacher, "Lesson", "Present");
  await student.page.getByText("Following Teacher").waitFor();
  await staysNear(student, [5400, 250]);
  const shown = PHONE.viewport.width / student.place()[2];
  assert.ok(shown > 800 && shown < 900, `the slide isn't fitted to the phone: ${shown}`);

  await student.pan(0, 1200);
  await student.page.getByText("Teacher is presenting").waitFor();
  await teacher.keys("PageDown");
  await staysNear(teacher, [9400, 250]);
  assert.ok(student.place()[0] < 6000, "a student who looked away was dragged along");
  await press(student, "Follow");
  await staysNear(student, [9400, 250]);

  await press(student, "Raise hand");
  await teacher.page.getByText("Student raised a hand").waitFor();
  await press(teacher, "Give the pen");
  await student.page.getByText("You have the pen").waitFor();
  const middle = { x: 9400, y: 250, width: 0, height: 0 };
  const { x, y } = onScreen(student, middle);
  await student.drag(line([x - 75, y], [x + 75, y]));
  await until("the teacher sees the stroke", () => {
    const there = onScreen(teacher, middle);
    return teacher.hasInkAt([there.x, there.y], ["settled-layer"]);
  });
  assert.equal(await forgeStroke(student, "aa"), SAVED.source);
  assert.equal(await strokes(), 2);

  await press(teacher, "Take it back");
  await student.page.getByText("You no longer have the pen.").waitFor();
  await student.page.getByRole("button", { name: "Raise hand" }).waitFor();
  assert.equal(await forgeStroke(student, "bb"), REFUSED_AS_READ_ONLY.source);
  assert.equal(await strokes(), 2);
}

scenario("a lesson over two relays: follow, get the pen, write, lose it", lesson, { bare: true });

scenario("the buzzer, a projector, the door and removal", async ({ stage, links }) => {
  const teacher = await joinAs(stage, links.owner, "Teacher");
  const student = await joinAs(stage, links.view, "<b>Student</b>", PHONE);
  await press(teacher, "Lesson");
  await teacher.page.getByRole("switch", { name: "Closed to newcomers" }).click();
  await teacher.page.getByRole("switch", { name: "Closed to newcomers", checked: true }).waitFor();
  const late = await stage.visit(links.view);
  await late.page.locator("#notice-advice").getByText("closed it to newcomers").waitFor();
  const projector = await stage.join(links.view.replace("#", "?projector#"), { beside: teacher });
  assert.deepEqual(await projector.page.getByRole("button").allInnerTexts(), ["Full screen"]);

  await press(teacher, "Buzzer");
  await teacher.page.getByRole("textbox", { name: "Question" }).fill("Seven times eight?");
  await press(teacher, "Ask");
  await press(student, "Buzz");
  await student.page.getByText("You were first!").waitFor();
  await projector.page.getByText("<b>Student</b> was first.").waitFor();

  await press(teacher, "Close the buzzer", "Lesson");
  await teacher.page.getByRole("searchbox", { name: "Find a person" }).fill("stud");
  await teacher.page.getByText("1 found").waitFor();
  await press(teacher, "Remove <b>Student</b>");
  await confirm(teacher);
  await student.page.locator("#notice-advice").getByText("has removed you").waitFor();
  await press(teacher, "Let back in");
  await teacher.page.getByRole("button", { name: "Let back in" }).waitFor({ state: "hidden" });
  await press(student, "Try again");
  await student.settles();
});

scenario("a leaked link is replaced, and the damage taken back", async ({ stage, links }) => {
  const teacher = await joinAs(stage, links.owner, "Teacher");
  const vandal = await joinAs(stage, links.edit, "Vandal");
  await teacher.drag(line([300, 300], [600, 300]));
  await seeTheSame(teacher, vandal);
  await vandal.keys("Control+a", "Delete", "p");
  await vandal.drag(line([300, 400], [600, 400]));
  await teacher.seesInkAt([450, 400], ["settled-layer"]);
  await teacher.seesPaperAt([450, 300]);

  await press(teacher, "Share", "Replace this link…");
  await confirm(teacher);
  await vandal.page.getByText("This link has been replaced").waitFor();
  const offered = teacher.page.getByRole("textbox", { name: "Link" });
  await until("the new link is offered", async () => (await offered.inputValue()) !== links.edit);
  await teacher.page.getByText("The edit link is new. Your view link still works.").waitFor();
  await teacher.keys("Escape");

  await press(teacher, "Lesson", "History");
  await teacher.page.getByText("All changes").waitFor();
  await teacher.keys("Home", "ArrowRight");
  // Until its first painting the hidden layer is all black, which counts as ink.
  const wasInk = (point) => teacher.hasInkAt(point, ["past-layer"]);
  await until("the past has the teacher's line alone", async () => {
    return !(await wasInk([450, 400])) && (await wasInk([450, 300]));
  });
  await press(teacher, "Take back: Vandal");
  await confirm(teacher);
  await teacher.seesInkAt([450, 300]);
  await teacher.seesPaperAt([450, 400]);
  await press(teacher, "Undo: Took back changes by Vandal");
  await confirm(teacher);
  await teacher.seesInkAt([450, 400]);
  await teacher.seesPaperAt([450, 300]);

  await teacher.page.getByRole("button", { name: /^Undo: Undid/ }).waitFor();
  await teacher.keys("Home", "ArrowRight");
  await teacher.page.locator("#restore").click();
  await confirm(teacher);
  await teacher.seesInkAt([450, 300]);
  await teacher.seesPaperAt([450, 400]);

  await press(teacher, "Delete board…");
  await confirm(teacher);
  await teacher.page.locator("#notice-advice").getByText("deleted for good").waitFor();
});

async function oneTextBox({ stage }) {
  const [first, second] = await startCluster(stage, ["hall", "library"]);
  const links = await first.newBoard();
  await first.import(links.edit, [text(400, 300, "Answer:")]);
  const ann = await joinAs(stage, links.edit, "Ann");
  const bob = await joinAs(stage, onPort(links.edit, second.port), "Bob");
  const words = async () => (await second.elements(links.view)).map((found) => found.text);
  const open = async (person) => {
    await person.keys("Escape", "v");
    await person.page.mouse.dblclick(430, 312);
  };

  await open(ann);
  await ann.keys("End");
  await ann.page.keyboard.type(" forty");
  await until("Ann's typing is saved", async () => (await words())[0] === "Answer: forty");
  await open(bob);
  await bob.page.getByText("Ann is working on that, so your words go below it.").first().waitFor();
  const field = bob.page.locator("#text-field");
  assert.equal(await field.inputValue(), "");

  // Ann and her relay go without a word, so her claim can only expire.
  await ann.page.keyboard.type("-two");
  await until("the rest is saved", async () => (await words())[0] === "Answer: forty-two");
  await first.kill();
  await ann.page.close();
  await until("Bob gets the box", async () => {
    await open(bob);
    return (await field.isVisible()) && (await field.inputValue()) !== "";
  });
  await bob.keys("End", "!", "Escape");
  await bob.settles();
  assert.deepEqual(await words(), ["Answer: forty-two!"]);
}

scenario("two people open one text box, and no typing is lost", oneTextBox, { bare: true });
