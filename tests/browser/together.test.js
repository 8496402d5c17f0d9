import assert from "node:assert/strict";
import { line, seeTheSame } from "./support/person.js";
import { scenario } from "./support/scenario.js";
import { until } from "./support/wait.js";

const row = (y) => line([400, y], [600, y]);

scenario(
  "ink and its named cursor appear before the pen lifts",
  async ({ stage, relay, links }) => {
    const [a, b] = await Promise.all([stage.join(links.edit), stage.join(links.view)]);
    assert.equal(await a.page.evaluate(() => isSecureContext), false);
    await a.page.getByRole("button", { name: "2 people here" }).click();
    await a.page.getByLabel("Your name").fill("<b>Teacher</b>");
    await a.keys("Enter", "Escape");

    await a.press(row(300));
    await b.seesInkAt([500, 300], ["live-layer"]);
    await b.page.locator(".cursor", { hasText: "<b>Teacher</b>" }).waitFor();
    assert.equal((await relay.elements(links.view)).length, 0);

    await a.move(line([600, 300], [600, 450]));
    await a.lift();
    await b.seesInkAt([600, 400], ["settled-layer"]);
    await seeTheSame(a, b);
    await until(
      "the live copy has gone",
      async () => !(await b.hasInkAt([500, 300], ["live-layer"])),
    );
  },
);

scenario("concurrent moves and deletes end in one board", async ({ stage, relay, links }) => {
  const [a, b] = await Promise.all([
    stage.joinOverWire(links.edit),
    stage.joinOverWire(links.edit),
  ]);
  for (const y of [200, 300, 400]) await a.drag(row(y));
  await b.seesInkAt([500, 400], ["settled-layer"]);

  for (const person of [a, b]) {
    person.wire.cut();
    await person.becomes("offline");
    await person.keys("v");
  }
  const move = async (person, y, dx) => {
    await person.drag(line([470, y], [470 + dx, y + 30], 3));
    await person.keys("Escape");
  };
  const remove = async (person, y) => {
    await person.drag([[470, y]]);
    await person.keys("Delete");
  };
  await move(a, 200, 300);
  await move(b, 200, 500);
  await move(a, 300, 300);
  await remove(b, 300);
  await remove(a, 400);
  await move(b, 400, 300);
  a.wire.mend();
  b.wire.mend();

  await seeTheSame(a, b, await stage.join(links.view));
  // The later move wins, and a delete beats a move whichever came first.
  assert.equal((await relay.elements(links.view)).length, 1);
  assert.ok(await a.hasInkAt([1000, 230]));
});

scenario("undo takes back only one's own work", async ({ stage, relay, links }) => {
  const [a, b] = await Promise.all([stage.join(links.edit), stage.join(links.edit)]);
  await a.keys("t");
  await a.drag([[500, 500]]);
  for (const [word, y] of [
    ["one ", 200],
    ["two", 300],
  ]) {
    await b.drag(row(y));
    await a.seesInkAt([500, y], ["settled-layer"]);
    // Typing goes wherever the focus is, so this also shows that B's edit didn't take it.
    await a.page.keyboard.type(word);
  }
  await a.keys("Escape");
  await a.settles();

  await b.keys(...Array(8).fill("Control+z"));
  await a.seesPaperAt([500, 200]);
  await b.settles();
  assert.deepEqual(
    (await relay.elements(links.view)).map((left) => left.text),
    ["one two"],
  );

  await b.page.getByRole("button", { name: "Redo", exact: true }).click();
  await a.seesInkAt([500, 200]);
  assert.equal(await a.hasInkAt([500, 300]), false);
});

scenario("a shape being dragged out survives someone else's edit", async ({ stage, links }) => {
  const [a, b] = await Promise.all([stage.join(links.edit), stage.join(links.edit)]);
  await a.keys("r");
  await a.press(line([700, 200], [800, 300], 3));
  await b.seesInkAt([800, 250]);
  await b.drag(row(400));
  await a.seesInkAt([500, 400], ["settled-layer"]);
  await a.move([[900, 400]]);
  await a.lift();
  await b.seesInkAt([900, 300], ["settled-layer"]);
  await seeTheSame(a, b);
});

scenario("small quick letters keep every dot and corner", async ({ stage, relay, links }) => {
  const a = await stage.join(links.edit);
  const pen = await a.page.context().newCDPSession(a.page);
  const send = (type, [x, y], force) => {
    const buttons = type === "mouseReleased" ? 0 : 1;
    const event = { type, x, y, force, buttons, button: "left", pointerType: "pen" };
    return pen.send("Input.dispatchMouseEvent", event);
  };
  const letters = [
    [[500, 300]],
    [[501, 301]],
    [
      [520, 290],
      [530, 330],
      [540, 290],
    ],
    [
      [560, 290],
      [560, 293],
    ],
    [
      [560, 305],
      [560, 330],
    ],
  ];
  // On plain http the browser passes on one move a frame, so only presses and lifts can be hurried.
  const sent = [];
  for (const [first, ...rest] of letters) {
    sent.push(send("mousePressed", first, 0.4));
    for (const point of rest) await send("mouseMoved", point, 0.6);
    sent.push(send("mouseReleased", rest.at(-1) ?? first, 0));
  }
  await Promise.all(sent);
  await a.settles();

  assert.equal((await relay.elements(links.view)).length, letters.length);
  for (const point of letters.flat()) await a.seesInkAt(point, ["settled-layer"]);
  assert.ok((await a.inkIn([529, 329, 2, 2])) > 0, "the V lost its point");
  assert.equal(await a.inkIn([528, 295, 4, 10]), 0, "the V was filled in");
});

scenario(
  "a finger draws, and two fingers zoom without drawing",
  async ({ stage, relay, links }) => {
    const phone = { viewport: { width: 390, height: 780 }, hasTouch: true, isMobile: true };
    const a = await stage.join(links.edit, phone);
    const screen = await a.page.context().newCDPSession(a.page);
    const touch = async (...frames) => {
      for (const [index, points] of [...frames, []].entries()) {
        const type = points.length === 0 ? "touchEnd" : index === 0 ? "touchStart" : "touchMove";
        const touchPoints = points.map(([x, y], id) => ({ x, y, id }));
        await screen.send("Input.dispatchTouchEvent", { type, touchPoints });
      }
    };
    await touch(...line([100, 300], [300, 300]).map((point) => [point]));
    await a.seesInkAt([200, 300], ["settled-layer"]);
    await touch(
      ...[40, 60, 80].map((gap) => [
        [195 - gap, 400],
        [195 + gap, 400],
      ]),
    );
    await until("the zoom has doubled", () => Math.abs(a.place()?.[2] - 2) < 0.1);
    await a.settles();
    assert.equal((await relay.elements(links.view)).length, 1);

    const small = await a.page.locator("button:visible").evaluateAll((buttons) => {
      const isSmall = (box) => Math.min(box.width, box.height) < 44 || box.right > innerWidth;
      return buttons.filter((b) => isSmall(b.getBoundingClientRect())).map((b) => b.outerHTML);
    });
    assert.deepEqual(small, []);
  },
);
