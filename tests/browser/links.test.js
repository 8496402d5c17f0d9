import assert from "node:assert/strict";
import { stroke } from "./support/elements.js";
import { at, line } from "./support/person.js";
import { scenario } from "./support/scenario.js";
import { sharedLink } from "./support/share.js";
import { until } from "./support/wait.js";

scenario("the home page makes a board, and lists it afterwards", async ({ stage, relay }) => {
  const title = "<img src=x> Optics & waves";
  const a = await stage.visit(relay.home);
  const hosts = new Set();
  a.page.on("request", (request) => hosts.add(new URL(request.url()).origin));
  await a.page.getByLabel("Title of the new board").fill(title);
  await a.page.getByRole("button", { name: "New board" }).click();
  await a.page.waitForURL(/\/b\/.*#key=/);
  await a.settles();
  await a.drag(line([400, 300], [600, 300]));
  await a.settles();
  assert.equal(await a.page.title(), `${title} · Quadboard`);

  // Trying out the view link must not replace the owner's in the list.
  await a.page.goto(await sharedLink(a, "Can view"));
  await a.page.getByText("View only").waitFor();
  await a.settles();
  await a.page.goto(relay.home);
  await a.page.getByRole("link", { name: title }).click();
  await a.page.getByRole("button", { name: "Lesson" }).waitFor();
  await a.seesInkAt([500, 300]);
  hosts.delete("null");
  assert.deepEqual([...hosts], [new URL(relay.home).origin]);
});

scenario(
  "each person can pass on only their own link and weaker ones",
  async ({ stage, links }) => {
    const [owner, viewer] = await Promise.all([stage.join(links.owner), stage.join(links.view)]);
    assert.equal(await sharedLink(owner), links.edit);
    const editCode = await owner.page.locator("#share-code path").getAttribute("d");
    assert.equal(await sharedLink(owner, "Can view"), links.view);
    assert.notEqual(await owner.page.locator("#share-code path").getAttribute("d"), editCode);
    assert.equal(await sharedLink(owner, "Owner"), links.owner);
    assert.equal(await sharedLink(viewer), links.view);
  },
);

scenario("a view link has no tools, and draws nothing", async ({ stage, relay, links }) => {
  const viewer = await stage.join(links.view);
  assert.equal(await viewer.page.getByRole("toolbar").isVisible(), false);
  await viewer.keys("p");
  await viewer.drag(line([400, 300], [600, 300]));
  await viewer.settles();
  assert.equal(await viewer.inkIn([0, 0, 1280, 720]), 0);
  assert.equal((await relay.elements(links.view)).length, 0);
});

scenario("a wrong or broken key gets a clear page and nothing else", async (given) => {
  const { stage, relay, links } = given;
  await relay.import(links.edit, [stroke(line([400, 300], [600, 300]))]);
  const a = await stage.visit(links.edit.replace(/key=.*/, `key=${"A".repeat(22)}`));
  await a.page.getByRole("heading", { name: "This link doesn’t work" }).waitFor();
  assert.doesNotMatch(await a.page.content(), /Test board/);
  assert.equal(await a.page.getByLabel("Board", { exact: true }).isVisible(), false);

  await a.page.goto(links.edit.slice(0, -5));
  await a.page.getByText("cut short").waitFor();
  await a.page.goto(links.edit);
  await a.page.getByLabel("Board", { exact: true }).waitFor();
  await a.seesInkAt([500, 300]);
});

scenario("a link opens at its place, or else where the content is", async (given) => {
  const { stage, relay, links } = given;
  await relay.import(links.edit, [stroke(line([49_900, -7000], [50_100, -7000]))]);
  const a = await stage.join(links.view);
  assert.ok(await a.hasInkAt([640, 360]));

  await a.page.goto(at(links.view, 50_000, -6950, 2));
  await a.seesInkAt([640, 260]);
  await a.pan(0, -200);
  await until("the address bar follows", () => a.place()?.[1] === -7050);
  await a.page.getByRole("button", { name: "Menu" }).click();
  await a.page.getByRole("button", { name: "Link to this place" }).click();
  const link = await a.page.getByRole("textbox", { name: "Link", exact: true }).inputValue();
  assert.ok(await (await stage.join(link)).hasInkAt([640, 460]));
});
