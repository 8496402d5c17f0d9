import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { bring, stored } from "./support/editing.js";
import { ROOT } from "./support/programs.js";
import { scenario } from "./support/scenario.js";

const FIXTURES = join(ROOT, "drawing/tests/drawing/fixtures");
/** With the types that a browser gives them. */
const WRAPPED = {
  "wrapped.excalidraw.png": "image/png",
  "wrapped.excalidraw.svg": "image/svg+xml",
  "wrapped.whiteboard": "",
  "wrapped.excalidraw.md": "text/markdown",
  "compressed.excalidraw.md": "text/markdown",
};

scenario(
  "a drawing inside another file gives shapes, in the page and by command",
  async (given) => {
    const { stage, relay, links } = given;
    const a = await stage.join(links.edit);
    const files = Object.entries({ ...WRAPPED, "located.png": "image/png" }).map(([name, type]) => {
      return { name, type, content: readFileSync(join(FIXTURES, name)) };
    });
    await bring(a, "drop", { files });
    for (const name of Object.keys(WRAPPED)) await relay.import(links.edit, join(FIXTURES, name));

    const all = await stored(relay, links.edit, "all has arrived", (found) => found.length >= 21);
    const count = (type) => all.filter((element) => element.type === type).length;
    assert.deepEqual(["rectangle", "text", "image"].map(count), [10, 10, 1]);

    // The plain picture says that it lies on its side. It is stored upright, and says so no more.
    const { fileId } = all.find((element) => element.type === "image");
    const { dataURL } = JSON.parse(readFileSync(join(relay.folder, "export.excalidraw"))).files[
      fileId
    ];
    const png = Buffer.from(dataURL.split(",")[1], "base64");
    assert.deepEqual([png.readUInt32BE(16), png.includes("eXIf")], [32, false]);
  },
);
