import assert from "node:assert/strict";
import { asksBeforeLeaving, button, kept, plainPicture } from "./support/device.js";
import { bring, downloaded, draw, stored } from "./support/editing.js";
import { press } from "./support/lesson.js";
import { at, line } from "./support/person.js";
import { scenario } from "./support/scenario.js";
import { until } from "./support/wait.js";

async function toggleReadOnly({ page }) {
  const rule = page.locator("#rule-read-only");
  if (await rule.isHidden()) await page.locator("#open-lesson").click();
  const before = await rule.getAttribute("aria-checked");
  await rule.click();
  await until("the rule has changed", async () => {
    return (await rule.getAttribute("aria-checked")) !== before;
  });
}

async function goOffline(person) {
  person.wire.cut();
  await person.becomes("offline");
}

function overlap(a, b) {
  return a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;
}

scenario("refused work waits for the right to edit, and its picture goes first", async (given) => {
  const { stage, relay, links } = given;
  const owner = await stage.join(at(links.owner, 640, 360));
  const b = await stage.joinOverWire(at(links.edit, 640, 360));
  await goOffline(b);
  await b.drag(line([400, 500], [600, 500]));
  await bring(b, "drop", { files: [await plainPicture(b)] });
  await until("both are kept", async () => (await kept(b)) === 2);
  await toggleReadOnly(owner);
  b.wire.mend();
  await b.page.locator("#connection-note").getByText("2 changes were not saved").waitFor();
  await b.page.reload();
  await b.page.locator("#connection-note").getByText("2 changes were not saved").waitFor();
  await b.becomes("unsaved");

  let release;
  const held = new Promise((done) => (release = done));
  await b.page.route("**/blobs/*", (route) => held.then(() => route.continue()));
  await toggleReadOnly(owner);
  const early = await stored(relay, links.view, "the stroke is saved", (all) => all.length > 0);
  assert.deepEqual(
    early.map((element) => element.type),
    ["freedraw"],
  );
  assert.equal(await b.state(), "saving");
  release();
  await b.settles();
  await stored(relay, links.view, "the picture is saved", (all) => all.length === 2);
  await until("the device is empty", async () => (await kept(b)) + (await kept(b, "images")) === 0);
  await b.page.locator("#connection-note").waitFor({ state: "hidden" });
});

scenario("refused work is downloaded, discarded, and imported where it was", async (given) => {
  const { stage, relay, links } = given;
  const owner = await stage.join(links.owner);
  const b = await stage.joinOverWire(at(links.edit, 640, 360));
  await goOffline(b);
  await draw(b, "r", [320, 460], [480, 540]);
  await toggleReadOnly(owner);
  b.wire.mend();
  await b.becomes("unsaved");
  await press(b, "Review…");
  assert.ok(await button(b, "Send again").isDisabled());
  const file = await downloaded(b, () => press(b, "Download"));
  await press(b, "OK");

  await button(b, "Discard…").dblclick();
  assert.equal(await kept(b), 1);
  await press(b, "Discard…", "Discard for good");
  await b.settles();
  await until("the device has let go", async () => (await kept(b)) === 0);

  await toggleReadOnly(owner);
  await b.page.locator("#view-only").waitFor({ state: "hidden" });
  await bring(b, "drop", { files: [{ name: file.name, content: file.bytes }], at: [900, 200] });
  const all = await stored(relay, links.view, "it is back", (all) => all.length > 0);
  assert.deepEqual(
    all.map(({ x, y }) => [x, y]),
    [[320, 460]],
  );
});

scenario("a picture that the relay refuses is not saved without its file", async (given) => {
  const { stage, relay, links } = given;
  const a = await stage.join(links.edit);
  const refusal = { status: 413, contentType: "text/plain", body: "The image is too large." };
  await a.page.route("**/blobs/*", (route) => route.fulfill(refusal));
  await bring(a, "drop", { files: [await plainPicture(a)] });
  await a.becomes("unsaved");
  assert.deepEqual(await relay.elements(links.view), []);

  await a.page.unroute("**/blobs/*");
  await press(a, "Review…");
  await a.page.getByRole("dialog").getByText("The image is too large.").waitFor();
  await press(a, "Send again");
  await a.settles();
  assert.equal((await relay.elements(links.view)).length, 1);
});

scenario("work is kept when the browser closes or empties its database", async (given) => {
  const a = await given.stage.joinOverWire(given.links.edit);
  await a.page.addInitScript(() => {
    const { transaction } = IDBDatabase.prototype;
    IDBDatabase.prototype.transaction = function (...args) {
      window.connection ??= this;
      return transaction.apply(this, args);
    };
    const storage = { persist: async () => (window.askedToPersist = true) };
    Object.defineProperty(navigator, "storage", { value: storage });
  });
  await a.page.reload();
  await a.settles();
  await goOffline(a);
  await a.page.evaluate(() => window.connection.close());
  await a.drag(line([400, 400], [600, 400]));
  await until("the stroke is kept", async () => (await kept(a)) === 1);
  await until("it may be left", async () => !(await asksBeforeLeaving(a)));
  assert.ok(await a.page.evaluate(() => window.askedToPersist));

  await a.page.evaluate(
    () => new Promise((done) => (indexedDB.deleteDatabase("quadboard").onsuccess = done)),
  );
  await until("the stroke is kept again", async () => (await kept(a)) === 1);
});

scenario("a database that never opens leaves a page that works, and warns", async (given) => {
  const viewport = { width: 1280, height: 800 };
  const a = await given.stage.joinOverWire(given.links.edit, { viewport });
  await a.page.addInitScript(() => {
    const open = indexedDB.open.bind(indexedDB);
    indexedDB.open = (...args) => (window.answers ? open(...args) : new EventTarget());
  });
  await a.page.reload();
  await a.page.getByRole("heading", { name: "Test board" }).waitFor({ state: "attached" });
  await goOffline(a);
  await a.drag(line([400, 400], [600, 400]));
  await a.page.getByText("Keep this tab open: 1 change is only here").waitFor();
  assert.ok(await asksBeforeLeaving(a));
  const boxes = ["#connection-note", "#styles"].map((id) => a.page.locator(id).boundingBox());
  assert.ok(!overlap(...(await Promise.all(boxes))), "the style panel covers the warning");

  await a.page.evaluate(() => (window.answers = true));
  await a.page.getByText("1 change is kept on this device").waitFor();
  assert.equal(await kept(a), 1);
});

scenario("a title is unsaved until the relay has it, and the pen gives none", async (given) => {
  const { stage, links } = given;
  const [owner, student] = await Promise.all([
    stage.joinOverWire(links.owner),
    stage.join(links.view),
  ]);
  const title = ({ page }) => page.getByRole("textbox", { name: "Title" });
  await goOffline(owner);
  await title(owner).fill("Optics");
  await owner.keys("Enter");
  await owner.page.getByText("the new title will be sent when you reconnect").waitFor();
  assert.ok(await asksBeforeLeaving(owner));
  owner.wire.mend();
  await until(
    "the title has arrived",
    async () => (await title(student).inputValue()) === "Optics",
  );
  await owner.settles();

  await press(student, "Raise hand");
  await press(owner, "Give the pen");
  await student.page.getByText("You have the pen").first().waitFor();
  assert.equal(await title(student).isEditable(), false);
});

scenario("a tab that a browser restores after quitting is no longer the owner's", async (given) => {
  const { stage, links } = given;
  const a = await stage.join(links.owner);
  // A browser that quits stores the tab as it is, and tells the page nothing.
  const [url, items] = await a.page.evaluate(() => [location.href, { ...sessionStorage }]);
  for (const minutes of [0, 5]) {
    const restored = await stage.visit("about:blank");
    await restored.page.addInitScript((items) => Object.assign(sessionStorage, items), items);
    await restored.page.clock.setSystemTime(
      Number(items["quadboard.left"] ?? Date.now()) + minutes * 60_000,
    );
    await restored.page.goto(url);
    await restored.page.locator(minutes ? "#view-only" : "#open-lesson").waitFor();
  }
});

scenario("the style panel and one notice follow the right to edit", async ({ stage, links }) => {
  const owner = await stage.join(at(links.owner, 640, 360));
  const b = await stage.join(at(links.edit, 640, 360));
  await draw(b, "r", [500, 300], [700, 400]);
  await b.settles();
  const [panel, notices] = [b.page.locator("#styles"), b.page.locator("#toasts")];
  await panel.waitFor();
  await toggleReadOnly(owner);
  await notices.getByText("read-only").waitFor();
  await panel.waitFor({ state: "hidden" });
  await toggleReadOnly(owner);
  await notices.getByText("You can edit the board again.").waitFor();
  assert.equal(await notices.getByText("read-only").count(), 0);
  await panel.waitFor();
});
