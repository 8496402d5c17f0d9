import assert from "node:assert/strict";
import { drawingFile, plainPicture } from "./support/device.js";
import { bring, draw, stored, textField, wordsOf } from "./support/editing.js";
import { element, text } from "./support/elements.js";
import { at } from "./support/person.js";
import { scenario } from "./support/scenario.js";

const centreOf = ({ x, y, width, height }) => [x + width / 2, y + height / 2].map(Math.round);

async function pasteFromMenu({ page }, point) {
  await page.mouse.click(...point, { button: "right" });
  // The pointer's last place on the board is not where the menu was opened.
  await page.mouse.move(point[0] - 60, point[1] - 60);
  await page.getByRole("menuitem", { name: "Paste" }).click();
}

scenario("a copied text pastes as its words, or where the menu was opened", async (given) => {
  const { stage, relay, links } = given;
  await relay.import(links.edit, [text(400, 200, "Optics")]);
  const a = await stage.join(at(links.edit, 640, 360));
  await a.keys("Control+a", "Control+c", "n");
  await a.page.mouse.click(900, 200);
  await textField(a).waitFor();
  await a.keys("Control+v");
  assert.equal(await textField(a).inputValue(), "Optics");
  await a.keys("Escape", "Escape");

  await pasteFromMenu(a, [500, 450]);
  const all = await stored(relay, links.edit, "it is pasted", (all) => wordsOf(all).length === 3);
  assert.ok(all.some((it) => Math.hypot(centreOf(it)[0] - 500, centreOf(it)[1] - 450) < 3));
});

scenario("with no leave to read the clipboard, Paste offers a box to paste in", async (given) => {
  const { stage, relay, links } = given;
  const a = await stage.join(at(links.edit, 640, 360));
  await draw(a, "r", [320, 160], [480, 240]);
  await a.keys("Enter");
  await a.page.keyboard.insertText("Lens");
  await a.keys("Control+a", "Control+x", "Escape", "Escape");
  await pasteFromMenu(a, [800, 400]);
  await a.page.getByRole("textbox", { name: "Paste here" }).waitFor();
  await a.keys("Control+v");
  const all = await stored(relay, links.edit, "it is pasted", (all) =>
    all.some((it) => it.text === "Lens" && !it.containerId),
  );
  assert.deepEqual(centreOf(all.find((it) => it.text)), [800, 400]);
});

scenario("cells paste as a table, and a picture with its address as a picture", async (given) => {
  const { stage, relay, links } = given;
  const a = await stage.join(links.edit);
  const files = [await plainPicture(a)];
  await bring(a, "paste", { files, text: "Mass\t12" });
  await bring(a, "paste", { files, text: "https://example.org/picture" });
  const all = await stored(relay, links.edit, "both are saved", (all) => all.length === 6);
  assert.deepEqual(
    all.map((it) => it.originalText ?? it.type),
    ["rectangle", "rectangle", "Mass", "rectangle", "12", "image"],
  );
});

scenario("a HEIC photo becomes a JPEG where the browser can read it", async (given) => {
  const a = await given.stage.join(given.links.edit);
  // Only Safari decodes HEIC, so another picture stands in for what it would decode.
  const { content } = await plainPicture(a);
  await a.page.evaluate(
    (bytes) => {
      const { createObjectURL } = URL;
      const decoded = new Blob([new Uint8Array(bytes)], { type: "image/png" });
      URL.createObjectURL = (file) => createObjectURL(file.type === "image/heic" ? decoded : file);
    },
    [...content],
  );
  const uploading = a.page.waitForRequest("**/blobs/*");
  await bring(a, "drop", { files: [{ name: "IMG_1.HEIC", content: "\0\0\0\x18ftypheic" }] });
  assert.equal(await (await uploading).headerValue("content-type"), "image/jpeg");
  await a.seesInkAt([640, 360]);
});

scenario("no message about a file pushes out an error", async ({ stage, links }) => {
  const a = await stage.join(links.edit);
  const good = [1, 2, 3, 4].map((n) => drawingFile(`good-${n}.excalidraw`, [text(0, 0, "Lens")]));
  const cut = { name: "cut.excalidraw", content: good[0].content.slice(0, -20) };
  const lacking = drawingFile("lacking.excalidraw", [
    element("image", 0, 0, 9, 9, { fileId: "x" }),
  ]);
  await bring(a, "drop", { files: [cut, lacking, ...good] });
  const report = a.page.getByRole("dialog", { name: "Added 5 of 6 files" });
  await report.getByText("cut.excalidraw is cut short").waitFor();
  await report.getByText(/^lacking.excalidraw: .*image/i).waitFor();
  await a.keys("Escape");

  for (const file of [cut, ...good]) {
    await bring(a, "drop", { files: [file] });
    await a.page.locator(".toast", { hasText: file.name }).waitFor();
  }
  assert.ok(await a.page.locator(".toast.problem", { hasText: "cut.excalidraw" }).isVisible());
});
