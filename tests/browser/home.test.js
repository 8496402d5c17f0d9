import assert from "node:assert/strict";
import { chromium } from "playwright-core";
import { button, drawingFile, kept, plainPicture } from "./support/device.js";
import { bring, stored, wordsOf } from "./support/editing.js";
import { text } from "./support/elements.js";
import { CHROMIUM, line } from "./support/person.js";
import { onPort, quadboard } from "./support/relay.js";
import { scenario } from "./support/scenario.js";
import { sharedLink } from "./support/share.js";
import { until } from "./support/wait.js";

const direct = (link) => link.replace("board.test", "127.0.0.1");

/** Leaves a stroke and a picture on the device, and gives a tab on its home page. */
async function leaveWorkBehind({ stage, relay, links }, meanwhile) {
  const a = await stage.joinOverWire(links.edit);
  await until("it is listed", async () => (await kept(a, "boards")) === 1);
  a.wire.cut();
  await a.drag(line([400, 500], [600, 500]));
  await bring(a, "drop", { files: [await plainPicture(a)] });
  await until("both are kept", async () => (await kept(a)) === 2);
  const home = await stage.visit("about:blank", { beside: a });
  await a.page.close();
  a.wire.mend();
  await meanwhile?.();
  await home.page.goto(onPort(relay.home, a.wire.port));
  return home;
}

scenario("the home page sends the work that the device has kept", async (given) => {
  const home = await leaveWorkBehind(given);
  await stored(given.relay, given.links.view, "it is saved", (all) => all.length === 2);
  await home.page.getByText("Can edit · just now").waitFor();
  assert.deepEqual([await kept(home), await kept(home, "images")], [0, 0]);
});

scenario("a card with unsaved work is removed only after a question", async (given) => {
  const replaceLink = () => quadboard("links", direct(given.links.owner), "--rotate", "edit");
  const home = await leaveWorkBehind(given, replaceLink);
  await home.page.getByText("Link replaced · 2 unsaved changes").waitFor();
  const remove = async (answer) => {
    const asking = home.page.waitForEvent("dialog").then(async (dialog) => {
      await dialog[answer]();
      return dialog.message();
    });
    await button(home, "Remove Test board").click();
    return asking;
  };
  assert.match(await remove("dismiss"), /discards 2 unsaved changes/);
  assert.equal(await kept(home), 2);
  await remove("accept");
  await home.page.getByText("Test board").waitFor({ state: "detached" });
  assert.deepEqual([await kept(home), await kept(home, "images")], [0, 0]);
});

scenario("cards follow replaced links, deleted boards and new ones", async (given) => {
  const { stage, relay, links } = given;
  const doomed = await relay.newBoard("Doomed");
  const a = await stage.join(links.edit);
  await stage.join(doomed.edit, { beside: a });
  await until("both are listed", async () => (await kept(a, "boards")) === 2);
  await a.page.goto("about:blank");
  const rotated = await quadboard("links", direct(links.owner), "--rotate", "edit", "--json");
  await a.page.goto(onPort(JSON.parse(rotated).view, relay.port));
  await a.settles();
  await quadboard("purge", direct(doomed.owner), "board", "--yes");

  await a.page.goto(relay.home);
  const card = a.page.getByRole("link", { name: /Test board.*View only/ });
  await card.waitFor();
  await a.page.getByText("Doomed").waitFor({ state: "detached" });
  const viaCard = await stage.join(await card.getAttribute("href"), { beside: a });
  await viaCard.page.locator("#view-only").waitFor();
});

scenario("Back shows the board that was just made", async ({ stage, relay }) => {
  const args = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server"];
  const ignoreDefaultArgs = ["--disable-back-forward-cache"];
  const browser = await chromium.launch({ executablePath: CHROMIUM, args, ignoreDefaultArgs });
  const page = await stage.own(browser).newPage();
  await page.goto(relay.base);
  await page.getByRole("textbox").fill("Optics");
  await page.evaluate(() => (window.isTheSamePage = true));
  await button({ page }, "New board").click();
  await page.getByRole("heading", { name: "Save your owner link" }).waitFor();

  // Playwright loses track of a page that comes back from the cache.
  const session = await page.context().newCDPSession(page);
  const run = (expression) => session.send("Runtime.evaluate", { expression }).catch(() => ({}));
  await run("history.back()");
  await until("the same page lists the board", async () => {
    const list = "window.isTheSamePage && document.getElementById('recent-list').innerText";
    return (await run(list)).result?.value?.includes("Optics");
  });
});

scenario("a file dropped on the home page opens as a new board", async ({ stage, relay }) => {
  const a = await stage.visit(relay.home);
  await button(a, "New board").waitFor();
  const drop = (file) =>
    a.page.locator("#welcome").evaluate((target, { name, content }) => {
      const dataTransfer = new DataTransfer();
      dataTransfer.items.add(new File([content], name));
      target.dispatchEvent(
        new DragEvent("drop", { bubbles: true, cancelable: true, dataTransfer }),
      );
    }, file);
  await drop({ name: "cut.excalidraw", content: '{"type":"excalidraw","elements":[' });
  await a.page.getByText("No board was made: cut.excalidraw is cut short").waitFor();

  await drop(drawingFile("optics.excalidraw", [text(0, 0, "Optics")]));
  await a.page.getByText("from optics.excalidraw").waitFor();
  await a.settles();
  const owner = await sharedLink(a, "Owner");
  assert.deepEqual(wordsOf(await relay.elements(owner)), ["Optics"]);
  assert.ok(!a.page.url().includes(owner.split("key=")[1]));
  await a.page.reload();
  await a.page.locator("#open-lesson").waitFor();
  await a.page.evaluate(() => history.back());
  await a.page.getByRole("link", { name: /Yours/ }).waitFor();
});
