import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { BAND, printDeck, slide } from "./support/deck.js";
import { bring } from "./support/editing.js";
import { at, line } from "./support/person.js";
import { findProgram, needs } from "./support/programs.js";
import { scenario } from "./support/scenario.js";
import { until } from "./support/wait.js";

const QPDF = findProgram("QPDF", "qpdf");
const pdf = (content) => ({ name: "Waves.pdf", type: "application/pdf", content });

function seesColour({ page }, point, colour) {
  const read = ([x, y]) => {
    const scratch = new OffscreenCanvas(1, 1).getContext("2d");
    scratch.drawImage(document.getElementById("settled-layer"), -x, -y);
    return scratch.getImageData(0, 0, 1, 1).data.slice(0, 3).join();
  };
  return until(
    `${point} is ${colour}`,
    async () => (await page.evaluate(read, point)) === colour.join(),
  );
}

scenario(
  "a dropped PDF becomes slides that are sharp, searched and replaced under their ink",
  async ({ stage, relay, links }) => {
    const slides = (last) => ["Waves", "Left out", last].map((title) => slide(title, ["A point"]));
    const plain = join(relay.folder, "plain.pdf");
    writeFileSync(plain, await printDeck(stage, slides("Resonance")));
    const locked = execFileSync(QPDF, ["--encrypt", "sésame", "owner", "256", "--", plain, "-"]);

    const a = await stage.join(links.edit);
    const dialog = a.page.getByRole("dialog", { name: "Import a PDF" });
    await bring(a, "drop", { files: [pdf(locked)] });
    await dialog.getByText("The PDF needs a password.").waitFor();
    await dialog.getByLabel("Pages").fill("1, 3");
    await dialog.getByLabel("Password").fill("wrong");
    await a.keys("Enter");
    await dialog.getByText("That is not the PDF's password.").waitFor();
    await dialog.getByLabel("Password").fill("sésame");
    await a.keys("Enter");
    await a.page.getByText("Added 2 slides from Waves.pdf.").waitFor();
    await seesColour(a, [900, 130], BAND);
    await a.drag(line([400, 500], [600, 520]));
    await a.settles();

    const viewer = await stage.join(at(links.view, 900, 0, 30), { colorScheme: "dark" });
    await seesColour(viewer, [640, 362], BAND);
    const asked = await viewer.page.evaluate(() => performance.getEntries().map((it) => it.name));
    assert.match(asked.join(), /pages[^,]+level=16&column=22&row=0/);
    await viewer.keys("/");
    await viewer.page.getByRole("searchbox").fill("resonance");
    await viewer.page.getByRole("button", { name: /Resonance/ }).click();
    await viewer.page.locator("#search-mark").waitFor();

    await bring(a, "drop", { files: [pdf(await printDeck(stage, slides("Damping")))] });
    await dialog.getByText("Waves.pdf, 3 pages").waitFor();
    await dialog.getByLabel("Pages").fill("1,3");
    await dialog.getByRole("button", { name: "Replace the deck" }).click();
    await a.page.getByText("Replaced 2 slides.").waitFor();
    await a.settles();
    assert.ok(await a.hasInkAt([500, 510]));
    await viewer.page.getByText("No results").waitFor();
    await a.keys("Control+z");
    await viewer.page.getByRole("button", { name: /Resonance/ }).waitFor();
  },
  needs(QPDF, "qpdf"),
);

scenario("a PDF dropped on the home page starts a board", async ({ stage, relay }) => {
  const content = [...(await printDeck(stage, [slide("Waves", [])]))];
  const a = await stage.visit(relay.home);
  await a.page.locator("#home-page").waitFor();
  await a.page.evaluate((content) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([new Uint8Array(content)], "Week 6.pdf"));
    window.dispatchEvent(new DragEvent("drop", { dataTransfer, cancelable: true }));
  }, content);
  await a.page.getByRole("button", { name: "Add slides" }).click();
  await seesColour(a, [900, 130], BAND);
  await until("the board has the file's name", async () => /Week 6/.test(await a.page.title()));
});
