import assert from "node:assert/strict";
import { gzipSync } from "node:zlib";
import { built, isOptimised } from "./support/built.js";
import { startCluster } from "./support/cluster.js";
import { drawingFile, kept, plainPicture } from "./support/device.js";
import { bring, chooseFromMenu, downloaded, draw, stored, wordsOf } from "./support/editing.js";
import { text } from "./support/elements.js";
import { firstScreen } from "./support/first-screen.js";
import { hasModules, MODULE } from "./support/modules.js";
import { at } from "./support/person.js";
import { needs } from "./support/programs.js";
import { scenario } from "./support/scenario.js";
import { until } from "./support/wait.js";

const drawingOf = (words) => drawingFile("notes.excalidraw", [text(0, 0, words)]);

function holds(relay, link, words) {
  return stored(relay, link, `it holds ${words}`, (all) => `${wordsOf(all)}` === `${words}`);
}

async function search(person, words) {
  await person.keys("Escape", "Escape", "/");
  await person.page.getByRole("searchbox").fill(words);
}

/** Opens a board with every request for a module going to `handle`. */
async function joinWith(stage, link, handle) {
  const person = await stage.visit("about:blank");
  await person.page.route(MODULE, handle);
  await person.page.goto(at(link, 640, 360));
  await person.settles();
  return person;
}

// By zlib, which packs about 5% worse than a release relay's Zopfli. That is over the budget already.
const CEILING = 1_000_000;

scenario(
  "the first screen has not grown past its ceiling",
  async ({ stage, relay, t }) => {
    const files = await firstScreen(stage, relay);
    const sizes = files.map(([name]) => gzipSync(built(name, null), { level: 9 }).length);
    const total = sizes.reduce((sum, size) => sum + size);
    t.diagnostic(`at most ${total} bytes`);
    assert.ok(total < CEILING, `${total} bytes: move something to a module, as docs/page.md says`);
  },
  needs(isOptimised(), "optimised page (make release-page)"),
);

scenario("importing, pasting and searching work offline", async ({ stage, relay, links }) => {
  const a = await stage.joinOverWire(links.edit);
  await hasModules(a, "import", "search");
  a.wire.cut();
  await a.becomes("offline");
  await bring(a, "drop", { files: [drawingOf("Café")] });
  await bring(a, "paste", { text: drawingOf("Lens").content });
  await until("both are kept", async () => (await kept(a)) === 2);
  await search(a, "cafe");
  await a.page.getByText("1 result in what is loaded").waitFor();
  a.wire.mend();
  await holds(relay, links.edit, ["Café", "Lens"]);
});

scenario("a module that doesn't come is explained, and is asked for again", async (given) => {
  const { stage, relay, links } = given;
  const a = await joinWith(stage, links.edit, (route) => route.abort());
  await bring(a, "drop", { files: [drawingOf("Lens")] });
  await a.page.getByText(/notes.excalidraw can’t be read: .* can’t be reached/).waitFor();
  await a.settles();
  await search(a, "le");
  await a.page.getByText(/can’t be searched: .* hasn’t loaded/).waitFor();

  await a.page.unroute(MODULE);
  await bring(a, "drop", { files: [drawingOf("Lens")] });
  await holds(relay, links.edit, ["Lens"]);
  await a.page.getByRole("searchbox").fill("lens");
  await a.page.getByText("1 result", { exact: true }).waitFor();
});

scenario("cutting, pictures and downloading unsaved work need no module", async (given) => {
  const { stage, relay, links } = given;
  const a = await joinWith(stage, links.edit, () => {});
  await relay.kill();
  await a.becomes("offline");
  await draw(a, "r", [320, 160], [480, 240], "Lens");
  await a.keys("Control+x", "Control+v", "Control+v");
  const edits = await kept(a);
  await bring(a, "drop", { files: [await plainPicture(a)] });
  await until("the picture is kept", async () => (await kept(a, "images")) === 1);
  await until("it is placed", async () => (await kept(a)) > edits);
  const { bytes } = await downloaded(a, () => chooseFromMenu(a, "Download unsaved changes"));
  const { elements, files } = JSON.parse(bytes);
  assert.deepEqual([wordsOf(elements), Object.keys(files).length], [["Lens", "Lens"], 1]);
});

scenario("a page of another build asks to be reloaded", async ({ stage, relay, links }) => {
  const a = await joinWith(stage, links.edit, (route) => route.abort());
  await a.page.evaluate(() => (document.body.dataset.modules = "modules-0-0"));
  await a.page.unroute(MODULE);
  await bring(a, "paste", { text: drawingOf("Lens").content });
  await a.page.getByText(/another version of Quadboard now. Reload/).waitFor();
  assert.deepEqual(await relay.elements(links.edit), []);
});

scenario(
  "a page that has moved to another relay gets its modules there",
  async ({ stage }) => {
    const [first, second] = await startCluster(stage, ["library", "lab"]);
    const links = await first.newBoard();
    const a = await joinWith(stage, links.edit, (route) =>
      route.request().url().startsWith(first.home) ? route.abort() : route.continue(),
    );
    await Promise.all([a.page.waitForResponse(/import\.wasm$/), first.kill()]);
    await bring(a, "drop", { files: [drawingOf("Lens")] });
    await holds(second, links.edit, ["Lens"]);
  },
  { bare: true },
);
