import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { seeded } from "./support/elements.js";
import { line, seeTheSame } from "./support/person.js";
import { onPort } from "./support/relay.js";
import { scenario } from "./support/scenario.js";
import { until } from "./support/wait.js";

/** The nth of many short strokes that don't touch. */
function tick(index) {
  const [x, y] = [400 + 30 * (index % 20), 150 + 30 * Math.floor(index / 20)];
  return line([x, y], [x + 15, y + 15], 2);
}

function keptEdits(person) {
  return person.page.evaluate(async () => {
    const answer = (request) =>
      new Promise((done) => (request.onsuccess = () => done(request.result)));
    const database = await answer(indexedDB.open("quadboard"));
    return answer(database.transaction("edits").objectStore("edits").count());
  });
}

scenario("kill -9 loses nothing saved, and the rest follows", async ({ stage, relay, links }) => {
  const a = await stage.joinOverWire(links.edit);
  const random = seeded(2);
  let drawn = 0;
  for (let round = 0; round < 3; round += 1) {
    let reportedSaved = drawn;
    let killed = false;
    const killing = sleep(100 + 400 * random()).then(async () => {
      await relay.kill();
      killed = true;
    });
    while (!killed) {
      await a.drag(tick(drawn++));
      await a.nextFrame();
      if ((await a.state()) === "saved") reportedSaved = drawn;
    }
    await killing;
    await a.drag(tick(drawn++));

    // The page is kept away, so that what the relay has now came from its disk.
    a.wire.cut();
    await relay.restart();
    const onDisk = (await relay.elements(links.view)).length;
    assert.ok(onDisk >= reportedSaved && onDisk < drawn, `${onDisk} of ${reportedSaved}, ${drawn}`);
    a.wire.mend();
    await a.settles();
    assert.equal((await relay.elements(links.view)).length, drawn);
  }
  await until("the device has let go of what is saved", async () => (await keptEdits(a)) === 0);
});

scenario("steady drawing survives a half-second disconnection", async ({ stage, relay, links }) => {
  const [a, b] = await Promise.all([stage.joinOverWire(links.edit), stage.join(links.view)]);
  await a.press(tick(0));
  a.wire.cut();
  let mended = false;
  setTimeout(() => {
    a.wire.mend();
    mended = true;
  }, 500);
  await a.lift();
  let drawn = 1;
  while (!mended) await a.drag(tick(drawn++));
  await a.drag(tick(drawn++));

  await seeTheSame(a, b);
  assert.equal((await relay.elements(links.view)).length, drawn);
});

scenario("a stalled link is noticed, and caught up with", async ({ stage, links, t }) => {
  const [a, b] = await Promise.all([stage.joinOverWire(links.edit), stage.join(links.edit)]);
  a.wire.stall();
  const stalledAt = Date.now();
  await a.drag(tick(0));
  await b.drag(tick(1));
  assert.notEqual(await a.state(), "saved");
  await a.becomes("offline");
  t.diagnostic(`offline after ${Date.now() - stalledAt} ms`);

  a.wire.mend();
  await b.seesInkAt(tick(0)[1]);
  await a.seesInkAt(tick(1)[1]);
  await seeTheSame(a, b);
});

scenario("a laptop that slept catches up and overwrites nothing", async ({ stage, links }) => {
  const [a, b] = await Promise.all([stage.joinOverWire(links.edit), stage.join(links.edit)]);
  for (const index of [0, 3]) await a.drag(tick(index));
  await seeTheSame(a, b);

  // A paused script runs no timers and hears nothing, and its socket is dead when it resumes.
  const lid = await a.page.context().newCDPSession(a.page);
  await lid.send("Debugger.enable");
  await lid.send("Debugger.pause");
  a.wire.cut();
  await b.drag(tick(6));
  await b.keys("e");
  await b.drag(line([400, 165], [415, 150]));
  await b.keys("v");
  await b.drag(line(tick(3)[1], [700, 500]));
  await b.settles();
  const edited = await b.picture();
  a.wire.mend();
  await lid.send("Debugger.disable");

  await a.seesInkAt([700, 500]);
  await seeTheSame(a, b);
  assert.equal(await a.picture(), edited);
  assert.equal(await a.hasInkAt(tick(0)[1]), false);
});

scenario("offline work outlives a reload, and the tab it was made in", async (given) => {
  const { stage, relay, links } = given;
  const a = await stage.joinOverWire(links.edit);
  const otherTab = await stage.join(a.page.url(), { beside: a });
  const viewTab = await stage.join(onPort(links.view, a.wire.port), { beside: a });
  a.wire.cutSockets();
  await a.page.bringToFront();
  for (const index of [0, 1, 2]) await a.drag(tick(index));
  await a.page.getByText("Offline. 3 changes are kept on this device").waitFor();

  await a.page.reload();
  await a.becomes("offline");
  await a.seesInkAt(tick(2)[1]);
  await a.drag(tick(3));
  await until("the new stroke is kept", async () => (await keptEdits(a)) === 4);
  await a.page.close();
  // A tab with a view link must leave the work alone, or the relay would refuse it for good.
  await viewTab.page.reload();
  await viewTab.becomes("offline");

  a.wire.mend();
  await otherTab.page.bringToFront();
  await until("all of it is saved", async () => (await keptEdits(otherTab)) === 0);
  assert.equal((await relay.elements(links.view)).length, 4);
  await viewTab.seesInkAt(tick(3)[1]);
});

scenario("without storage, the page says that work is only in the tab", async (given) => {
  const { stage, relay, links } = given;
  const a = await stage.joinOverWire(links.edit);
  await a.page.addInitScript(() =>
    Object.defineProperty(window, "indexedDB", { value: undefined }),
  );
  await a.page.reload();
  await a.settles();
  a.wire.cut();
  await a.drag(tick(0));
  await a.page.getByText("Keep this tab open: 1 change is only here").waitFor();
  a.wire.mend();
  await a.settles();
  assert.equal((await relay.elements(links.view)).length, 1);
});
