import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { chooseFromMenu } from "./support/editing.js";
import { element } from "./support/elements.js";
import { confirm, press, staysNear } from "./support/lesson.js";
import { at, line } from "./support/person.js";
import { onPort, quadboard } from "./support/relay.js";
import { scenario } from "./support/scenario.js";
import { sharedLink } from "./support/share.js";
import { until } from "./support/wait.js";

const keyOf = (link) => link.match(/key=([^&]+)/)?.[1];

async function hasRole(person, role) {
  await until(`the page is ${role}`, async () => {
    const shown = (id) => person.page.locator(id).isVisible();
    if ((await person.state()) !== "saved") return false;
    if (await shown("#open-lesson")) return role === "owner";
    return role === ((await shown("#view-only")) ? "view" : "edit");
  });
}

function showsKeyOf(person, link) {
  return until(`the address bar has ${link}`, () => keyOf(person.page.url()) === keyOf(link));
}

/** Everything that the device has stored, which outlasts a tab. */
async function onDevice(person) {
  return JSON.stringify(await person.page.context().storageState({ indexedDB: true }));
}

/** The tab's history entries, as the browser keeps them. */
async function inHistory({ page }) {
  const session = await page.context().newCDPSession(page);
  const { entries } = await session.send("Page.getNavigationHistory");
  return JSON.stringify([entries.map(({ url }) => url), await page.evaluate(() => history.state)]);
}

/** A tab that starts with a copy of this one's storage and history entry, as a duplicate does. */
async function duplicate(stage, person) {
  const copied = await person.page.evaluate(() => [{ ...sessionStorage }, history.state]);
  const twin = await stage.visit(new URL("/logo.svg", person.page.url()).href, { beside: person });
  await twin.page.evaluate(
    ([[storage, state], address]) => {
      Object.assign(sessionStorage, storage);
      history.replaceState(state, "", address);
    },
    [copied, person.page.url()],
  );
  await twin.page.reload();
  return twin;
}

async function makeBoard(stage, home) {
  const maker = await stage.visit(home);
  maker.visited = [];
  maker.page.on("framenavigated", (frame) => maker.visited.push(frame.url()));
  await maker.page.getByLabel("Title of the new board").fill("Optics");
  await press(maker, "New board");
  await maker.page.getByRole("heading", { name: "Save your owner link" }).waitFor();
  return maker;
}

async function replaceOwnerLink(person) {
  await press(person, "Share");
  await person.page.getByRole("radio", { name: "Owner" }).check();
  await press(person, "Replace this link…");
  await person.page.getByText("The edit and view links are replaced too").waitFor();
  await confirm(person);
}

scenario("the maker's address bar holds only the view key", async ({ stage, relay }) => {
  const maker = await makeBoard(stage, relay.home);
  const owner = await sharedLink(maker, "Owner");
  const view = await sharedLink(maker, "Can view");
  await showsKeyOf(maker, view);
  await hasRole(await stage.join(maker.page.url()), "view");

  await maker.page.reload();
  await hasRole(maker, "owner");
  await press(maker, "Copy it");
  await maker.page.locator("#owner-card").waitFor({ state: "hidden" });
  await maker.keys("Control+f", "Control+v");
  assert.equal(await maker.page.locator("#search-text").inputValue(), owner);
  await maker.keys("Control+a", "Delete", "Escape");
  await press(maker, "Share");
  await maker.page.getByRole("radio", { name: "Owner" }).check();
  const downloading = maker.page.waitForEvent("download");
  await press(maker, "Download it");
  assert.equal(readFileSync(await (await downloading).path(), "utf8").split("\n")[0], owner);
  for (const seen of [await inHistory(maker), maker.visited.join()]) {
    assert.ok(!seen.includes(keyOf(owner)), seen);
  }

  // The device keeps a board that was made on it.
  const later = await stage.visit(relay.home, { beside: maker });
  await later.page.getByText("Yours").waitFor();
  assert.ok(!(await later.page.content()).includes(keyOf(owner)));
  await later.page.getByRole("link", { name: "Optics" }).click();
  await hasRole(later, "owner");
  await showsKeyOf(later, view);
});

scenario("an owner's tab keeps its role until a weaker link is pasted", async (given) => {
  const { stage, relay, links } = given;
  const a = await stage.join(links.owner);
  await showsKeyOf(a, links.view);
  assert.ok(!(await inHistory(a)).includes(keyOf(links.owner)));
  await hasRole(await duplicate(stage, a), "owner");

  await a.page.goto(links.view);
  await hasRole(a, "view");
  await a.page.goBack();
  await hasRole(a, "owner");
  await a.page.goto(links.edit);
  await hasRole(a, "edit");
  await press(a, "Open as owner");
  await hasRole(a, "owner");
  await a.page.goto(at(links.owner, 700, 0));
  await showsKeyOf(a, links.view);
  await staysNear(a, [700, 0]);

  await relay.kill();
  await assert.rejects(a.page.reload());
  await relay.restart();
  await until("it loads again", () => a.page.reload().catch(() => false));
  await hasRole(a, "owner");
});

scenario("no key is shown before a relay has said what it is", async ({ stage, links }) => {
  const first = await stage.joinOverWire(links.view);
  first.wire.cutSockets();
  const a = await stage.visit(onPort(links.owner, first.wire.port));
  await a.becomes("offline");
  assert.equal(keyOf(a.page.url()), undefined);
  await a.page.reload();
  await a.becomes("offline");
  first.wire.mend();
  await hasRole(a, "owner");
  await showsKeyOf(a, links.view);
});

scenario("an editor's address bar holds a view key while they present", async (given) => {
  const { stage, links } = given;
  const [owner, editor] = await Promise.all([stage.join(links.owner), stage.join(links.edit)]);
  const view = await sharedLink(editor, "Can view");
  await sharedLink(editor, "Can edit");
  await showsKeyOf(editor, links.edit);
  await press(owner, "Lesson");
  await owner.page.locator("#roll-here [data-does=pen]:visible").click();
  await press(editor, "Present");
  await showsKeyOf(editor, view);
  assert.equal(await sharedLink(editor), view);
  await press(editor, "Stop");
  await showsKeyOf(editor, links.edit);
  await press(editor, "Present");
  await showsKeyOf(editor, view);
  await owner.page.getByText(/^Following /).waitFor();
  await editor.page.reload();
  await editor.settles();
  await showsKeyOf(editor, view);
  await press(editor, "Stop");
  await showsKeyOf(editor, links.edit);

  const projector = await stage.join(links.edit.replace("#", "?projector#"));
  await showsKeyOf(projector, view);
  assert.match(projector.page.url(), /\?projector#/);
});

scenario("the next person at a shared computer gets no owner link", async (given) => {
  const { stage, relay, links } = given;
  const teacher = await stage.joinOverWire(links.owner);
  const [home, owner] = [relay.home, links.owner].map((url) => onPort(url, teacher.wire.port));
  teacher.wire.cutSockets();
  await teacher.drag(line([400, 300], [600, 300]));
  await teacher.page.getByText("1 change is kept on this device").waitFor();
  const left = teacher.page.url();
  const next = await stage.visit("about:blank", { beside: teacher });
  await teacher.page.close();
  teacher.wire.mend();

  await next.page.goto(home);
  await next.page.getByText("View only · 1 unsaved change").waitFor();
  assert.ok(!(await onDevice(next)).includes(keyOf(owner)));
  for (const address of [left, left.split("#")[0]]) {
    await next.page.goto("about:blank");
    await next.page.goto(address);
    await hasRole(next, "view");
    assert.ok(await next.page.locator("#owner-card").isHidden());
  }
  await next.page.getByText("This device is keeping 1 unsaved change").waitFor();

  // The work is not stranded, and the device keeps the link once it is told to.
  const back = await stage.join(owner, { beside: next });
  await until("it is sent", async () => (await relay.elements(links.view)).length === 1);
  await press(back, "Keep it on this device");
  await next.page.goto(home);
  await next.page.getByText("Yours").waitFor();
  await press(back, "Share");
  await back.page.getByRole("radio", { name: "Owner" }).check();
  await back.page.getByRole("checkbox", { name: "Keep it on this device" }).uncheck();
  assert.ok(!(await onDevice(next)).includes(keyOf(owner)));
});

scenario("a tab that is brought back later has forgotten the owner link", async (given) => {
  const a = await given.stage.join(given.links.owner);
  for (const [minutes, role] of [
    [0, "owner"],
    [5, "view"],
  ]) {
    await a.page.goto("about:blank");
    await a.page.clock.setSystemTime(Date.now() + minutes * 60_000);
    await a.page.goBack();
    await hasRole(a, role);
  }
  await a.page.getByText("This tab has forgotten the link").waitFor();
  assert.ok(await a.page.locator("#owner-card").isHidden());
});

scenario("an owner link that version 0.1 listed still opens", async ({ stage, relay, links }) => {
  const a = await stage.visit(relay.home);
  await a.page.getByRole("button", { name: "New board" }).waitFor();
  await a.page.evaluate(async (link) => {
    const opening = indexedDB.open("quadboard");
    await new Promise((done) => (opening.onsuccess = done));
    const writing = opening.result.transaction("boards", "readwrite");
    const record = { version: 1, link, role: "owner", title: "Test board", opened: Date.now() };
    writing.objectStore("boards").put(record, link.match(/\/b\/([^#]+)/)[1]);
    await new Promise((done) => (writing.oncomplete = done));
  }, links.owner);
  for (let visit = 0; visit < 2; visit += 1) {
    const tab = await stage.visit(relay.home, { beside: a });
    await tab.page.getByRole("link", { name: /Test board.*Yours/ }).click();
    await hasRole(tab, "owner");
    await showsKeyOf(tab, links.view);
  }
});

scenario("Share never opens on the owner link or its code", async ({ stage, links }) => {
  const a = await stage.join(links.owner);
  const code = a.page.getByRole("img", { name: "QR code" });
  await press(a, "Share");
  await a.page.getByRole("radio", { name: "Owner" }).check();
  assert.ok(await code.isHidden());
  await press(a, "Show its QR code");
  const owners = await code.locator("path").getAttribute("d");
  await a.keys("Escape");
  assert.equal(await sharedLink(a), links.view);
  assert.notEqual(await a.page.locator("#share-code path").getAttribute("d"), owners);

  await sharedLink(a, "Owner");
  await chooseFromMenu(a, "Link to this place");
  assert.equal(keyOf(await a.page.locator("#share-link").inputValue()), keyOf(links.view));
});

scenario("an object's link gives away no key", async ({ stage, relay, links }) => {
  await relay.import(links.edit, [element("rectangle", -50, -50, 100, 100)]);
  const a = await stage.join(at(links.owner, 0, 0));
  const field = a.page.getByRole("textbox", { name: "Address" });
  const offer = async (address) => {
    await a.keys("Control+a", "Control+k");
    await field.fill(address);
    await a.keys("Enter");
  };
  const isStored = (address) => {
    return until(address, async () => (await relay.elements(links.view))[0].link === address);
  };

  await offer(at(links.owner, 5000, 300));
  await isStored(`${links.owner.split("#")[0]}#at=5000.00,300.00,1`);
  const editor = await stage.join(at(links.edit, 0, 0));
  await editor.keys("Control+a", "Shift+F10");
  await editor.page.locator("[data-command=open-link]:visible").first().click();
  await staysNear(editor, [5000, 300]);
  await hasRole(editor, "edit");
  assert.equal(editor.page.context().pages().length, 1);

  const other = await relay.newBoard("Other");
  await offer(other.owner);
  await a.page.getByText("That was the other board’s owner link").waitFor();
  assert.equal(await field.inputValue(), other.view);
  await a.keys("Enter");
  await isStored(other.view);
  await offer(other.edit);
  await a.page.getByText("will be able to edit that one").waitFor();
  await a.keys("Escape");
  await offer(at(other.view, 1, 2));
  await field.waitFor({ state: "hidden" });

  await a.page.evaluate((link) => {
    const clipboardData = new DataTransfer();
    clipboardData.setData("text/plain", link);
    const paste = new ClipboardEvent("paste", { clipboardData, bubbles: true });
    document.getElementById("surface").dispatchEvent(paste);
  }, links.owner);
  await until("the view link is pasted", async () => {
    return (await relay.elements(links.view)).some((it) => it.originalText === links.view);
  });
});

scenario("the owner link is replaced, and the device carries on", async ({ stage, relay }) => {
  const maker = await makeBoard(stage, relay.home);
  const [old, view] = [await sharedLink(maker, "Owner"), await sharedLink(maker, "Can view")];
  const [thief, student] = await Promise.all([stage.join(old), stage.join(view)]);
  const twin = await duplicate(stage, maker);
  await hasRole(twin, "owner");
  await maker.page.bringToFront();
  await maker.drag(line([400, 300], [600, 300]));

  await replaceOwnerLink(maker);
  await maker.page.getByText("All three links are new").waitFor();
  await maker.keys("Escape");
  const owner = await sharedLink(maker, "Owner");
  assert.notEqual(owner, old);
  await showsKeyOf(maker, await sharedLink(maker, "Can view"));
  await maker.page.locator("#surface").focus();
  await maker.keys("Control+z");
  await twin.seesPaperAt([500, 300]);
  await hasRole(twin, "owner");

  // Pasted, the old link is seen not to work, even where its successor is kept.
  const checker = await stage.visit(old, { beside: maker });
  for (const person of [thief, student, checker]) {
    await person.page.getByText("This link has been replaced").waitFor();
  }
  assert.ok(await thief.page.getByRole("button", { name: "Open as owner" }).isHidden());
  await press(checker, "Open as owner");
  await hasRole(checker, "owner");

  await quadboard("links", owner.replace("board.test", "127.0.0.1"), "--rotate", "owner");
  await maker.page.getByText("This link has been replaced").waitFor();
  await until("it is no longer listed as theirs", async () => {
    await checker.page.goto(relay.home);
    await checker.page.getByText("Optics").waitFor();
    return checker.page.getByText("Yours").isHidden();
  });
});

scenario("a lost answer doesn't lock the owner out", async ({ stage, relay, links }) => {
  const a = await stage.joinOverWire(links.owner);
  a.page.on("dialog", (dialog) => dialog.accept());
  let request;
  await a.page.route("**/links", (route) => {
    request = route.request();
    a.wire.cutSockets();
    return route.abort();
  });
  await replaceOwnerLink(a);
  await a.page.getByText("The link may not have been replaced").waitFor();
  await a.page.reload();
  a.wire.mend();
  await hasRole(a, "owner");
  assert.equal(keyOf(await sharedLink(a, "Owner")), keyOf(links.owner));

  // The request arrives after all, when the page that made it has gone.
  a.wire.cutSockets();
  const { authorization } = request.headers();
  const late = await fetch(relay.base + new URL(request.url()).pathname, {
    method: "POST",
    headers: { authorization, "content-type": "application/json" },
    body: request.postData(),
  });
  const { owner } = await late.json();
  await a.page.reload();
  a.wire.mend();
  await hasRole(a, "owner");
  assert.equal(keyOf(await sharedLink(a, "Owner")), owner);
  await a.page.getByRole("heading", { name: "Save your owner link" }).waitFor();
});
