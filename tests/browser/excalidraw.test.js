// Other people's drawings go through a real relay, and are compared with Excalidraw's own renderer.

import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { needs, ROOT } from "./support/programs.js";
import { quadboard } from "./support/relay.js";
import { scenario } from "./support/scenario.js";

const FOLDER = process.env.QUADBOARD_EXCALIDRAW_FILES;
const { skip } = needs(FOLDER, "a folder in QUADBOARD_EXCALIDRAW_FILES");
const CORNER = [-20_000, -20_000];
const SCRIPTS = {
  "/excalidraw.js": "tests/node_modules/@excalidraw/utils/dist/prod/index.js",
  "/painted-boxes.js": "tests/browser/support/painted-boxes.js",
};

async function openBench(stage) {
  const page = await stage.own(await stage.browser.newContext()).newPage();
  await page.route("**/*", (route) => {
    const script = SCRIPTS[new URL(route.request().url()).pathname];
    return route.fulfill(
      script ? { path: join(ROOT, script) } : { contentType: "text/html", body: "" },
    );
  });
  await page.goto("http://board.test/");
  return page;
}

/** Runs in the page. */
async function paintAll({ original, exported, svg, corner }) {
  const { theirs, ours } = await import("/painted-boxes.js");
  return [await theirs(original), await theirs(exported), await ours(svg, corner)];
}

/** Whether each edge is within 2 units, or for text within a tenth of its width if that is more. */
function fits({ fontSize, box: expected }, { box }) {
  const tolerance = fontSize ? Math.max(2, (expected[2] - expected[0]) / 10) : 2;
  return box.every((edge, side) => Math.abs(edge - expected[side]) <= tolerance);
}

scenario(
  "real drawings look here as in Excalidraw, and there again after export",
  async ({ stage, relay, t }) => {
    const page = await openBench(stage);
    const hatched = [];
    let compared = 0;
    for (const name of readdirSync(FOLDER).filter((name) => name.endsWith(".excalidraw"))) {
      const link = JSON.parse(await quadboard("new", relay.base, "--json")).edit;
      await quadboard("import", link, join(FOLDER, name));
      const exportAs = async (file) => {
        await quadboard(
          "export",
          link,
          "-o",
          join(relay.folder, file),
          "--region",
          `${CORNER},40000,40000`,
        );
        return readFileSync(join(relay.folder, file), "utf8");
      };
      const [references, again, ours] = await page.evaluate(paintAll, {
        original: JSON.parse(readFileSync(join(FOLDER, name), "utf8")),
        exported: JSON.parse(await exportAs("out.excalidraw")),
        svg: await exportAs("out.svg"),
        corner: CORNER,
      });

      assert.equal(again.length, references.length, name);
      for (const [place, reference] of references.entries()) {
        if (!reference.box) continue;
        const what = `${reference.name} of ${name}`;
        const own = ours[reference.index][reference.text === undefined ? "shape" : "text"];
        assert.ok(fits(reference, again[place]), `${what} moved in the export`);
        assert.ok(fits(reference, own), `${what} is at ${own.box}, not ${reference.box}`);
        if (reference.isHatched && reference.cover < 0.8) hatched.push([what, own, again[place]]);
        compared += 1;
      }
    }
    t.diagnostic(`${compared} elements compared`);
    assert.ok(compared > 1000);
    assert.ok(hatched.length > 10);
    for (const [what, ...pictures] of hatched) {
      assert.ok(
        pictures.every(({ cover }) => cover > 0.02 && cover < 0.9),
        `the hatching of ${what} is not see-through`,
      );
    }
  },
  { skip },
);
