import assert from "node:assert/strict";
import { startCluster } from "./support/cluster.js";
import { button, plainPicture } from "./support/device.js";
import { bring, chooseFromMenu, downloaded, exportAs, stored } from "./support/editing.js";
import { text } from "./support/elements.js";
import { press } from "./support/lesson.js";
import { at, Person } from "./support/person.js";
import { scenario } from "./support/scenario.js";
import { sharedLink } from "./support/share.js";
import { until } from "./support/wait.js";

const keyOf = (link) => link.match(/key=([^&]+)/)[1];

/** Does something that opens a tab. Its `addresses` are all that it has had. */
async function newTab(stage, { page }, act) {
  const [opened] = await Promise.all([page.context().waitForEvent("page"), act()]);
  const tab = Object.assign(new Person(opened), { addresses: [opened.url()] });
  opened.on("framenavigated", (frame) => tab.addresses.push(frame.url()));
  stage.people.push(tab);
  await tab.settles();
  return tab;
}

async function leaveTheFrozenRelay({ stage }) {
  const [first, second] = await startCluster(stage, ["library", "lab"]);
  const links = await first.newBoard();
  const a = await stage.joinOverWire(at(links.owner, 640, 360));
  const editor = await stage.joinOverWire(links.edit);
  editor.wire.cut();
  a.wire.stall();
  await bring(a, "drop", { files: [await plainPicture(a)] });
  const { bytes } = await exportAs(a, "Excalidraw");
  assert.equal(Object.keys(JSON.parse(bytes).files).length, 1);
  await stored(second, links.view, "the picture is saved", (all) => all.length === 1);

  await a.page.getByText(`this page has moved to board.test:${second.port}`).waitFor();
  const link = a.page.getByRole("link", { name: "Open it there" });
  assert.equal(keyOf(await link.getAttribute("href")), keyOf(links.view));
  const there = await newTab(stage, a, () => link.click());
  await there.page.reload();
  await there.page.locator("#open-lesson").waitFor();
  assert.equal(new URL(there.page.url()).port, String(second.port));
  assert.ok(there.addresses.every((address) => !address.includes(keyOf(links.owner))));

  // This browser allows a new tab only straight after a click.
  await a.page.bringToFront();
  await a.page.evaluate(() => {
    const open = window.open.bind(window);
    window.open = (url) => (window.event?.type === "click" ? open(url) : null);
  });
  await chooseFromMenu(a, "New board");
  const fresh = await newTab(stage, a, () => press(a, "Open it"));
  await fresh.page.getByRole("heading", { name: "Save your owner link" }).waitFor();
  const owner = await sharedLink(fresh, "Owner");
  assert.ok(owner.startsWith(second.home) && keyOf(owner) !== keyOf(links.owner));
  assert.ok(fresh.addresses.every((address) => !address.includes(keyOf(owner))));

  const moved = await newTab(stage, editor, () => editor.page.getByText("Open it there").click());
  await until("the editor has their own link", () => moved.page.url().includes(keyOf(links.edit)));
}

scenario("requests, New board and an owner's key leave a frozen relay", leaveTheFrozenRelay, {
  bare: true,
});

scenario("an export can be cancelled, and one left behind says if it fails", async (given) => {
  const { stage, relay, links } = given;
  await relay.import(links.edit, [text(0, 0, "Optics")]);
  const a = await stage.join(links.view);
  const routes = [];
  await a.page.route("**/export?*", (route) => routes.push(route));
  await chooseFromMenu(a, "Export…");
  await press(a, "Download");
  await a.page.getByText("Making the file").waitFor();
  await until("it has asked", () => routes.length === 1);
  await Promise.all([a.page.waitForEvent("requestfailed"), press(a, "Cancel")]);
  await button(a, "Cancel").waitFor({ state: "hidden" });

  await press(a, "Download");
  await until("it has asked again", () => routes.length === 2);
  await a.keys("Escape");
  await routes[1].fulfill({ status: 500, contentType: "text/plain", body: "The disk is full." });
  await a.page
    .locator(".toast.problem")
    .getByText("Nothing was exported: The disk is full")
    .waitFor();
});

scenario("a request ends when it stands still, but not for being slow", async (given) => {
  const a = await given.stage.visit("about:blank");
  // Each step of an upload seems to take 15 s.
  await a.page.addInitScript(() => {
    const [now, { send }] = [performance.now.bind(performance), XMLHttpRequest.prototype];
    Object.assign(window, { skipped: 0, uploads: 0 });
    performance.now = () => now() + window.skipped;
    XMLHttpRequest.prototype.send = function (body) {
      if (body?.type === "image/svg+xml") {
        window.uploads += 1;
        this.upload.addEventListener("progress", () => (window.skipped += 15_000));
      }
      send.call(this, body);
    };
  });
  await a.page.goto(given.links.edit);
  await a.settles();
  const network = await a.page.context().newCDPSession(a.page);
  const slow = { offline: false, latency: 0, downloadThroughput: -1, uploadThroughput: 100_000 };
  await network.send("Network.emulateNetworkConditions", slow);
  const content = `<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9">
    <path d="M0 0${" h1".repeat(50_000)}"/></svg>`;
  await bring(a, "drop", { files: [{ name: "large.svg", type: "image/svg+xml", content }] });
  await stored(given.relay, given.links.view, "it is saved", (all) => all.length === 1);
  const [skipped, uploads] = await a.page.evaluate(() => [window.skipped, window.uploads]);
  assert.ok(skipped > 30_000 && uploads === 1, `${uploads} uploads in ${skipped} ms`);

  await a.page.route("**/api/boards", () => a.page.evaluate(() => (window.skipped += 60_000)));
  await chooseFromMenu(a, "New board");
  await a.page.getByText("No board was made: the relay stopped answering").waitFor();
});

scenario("what is in view is exported as sharp as it is shown", async ({ stage, relay, links }) => {
  await relay.import(links.edit, [text(0, 0, "Optics")]);
  const a = await stage.join(at(links.view, 20, 10, 32), { viewport: { width: 640, height: 640 } });
  await chooseFromMenu(a, "Export…");
  await a.page.getByRole("radio", { name: "In view" }).check();
  const { bytes } = await downloaded(a, () => press(a, "Download"));
  const width = bytes.readUInt32BE(16);
  assert.ok(width >= 1280 && width < 1500, `it is ${width} pixels wide`);
});
