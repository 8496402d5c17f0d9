// Formatted text and formulas, as they are typed, pasted, imported and exported.
// SHOTS=FOLDER keeps pictures of the page.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { bring, stored, textField, wordsOf } from "./support/editing.js";
import { MODULE } from "./support/modules.js";
import { seeTheSame } from "./support/person.js";
import { findProgram, needs } from "./support/programs.js";
import { quadboard } from "./support/relay.js";
import { scenario } from "./support/scenario.js";
import { until } from "./support/wait.js";

const PDFTOTEXT = findProgram("PDFTOTEXT", "pdftotext");

const sourcesOf = (elements) =>
  elements.flatMap((it) => it.customData?.quadboardText?.source ?? []);
const hasOutlines = (elements) => elements.some((it) => it.customData?.quadboardText?.outlines);

async function shot({ page }, name) {
  if (process.env.SHOTS) await page.screenshot({ path: join(process.env.SHOTS, `${name}.png`) });
}

scenario(
  "marks come by shortcut or as typed, and a formula's fault is pointed at",
  async (given) => {
    const { stage, relay, links } = given;
    const [a, viewer] = [await stage.join(links.edit), await stage.join(links.view)];
    const fetched = [];
    viewer.page.on("request", (request) => fetched.push(request.url().match(MODULE)?.[1]));
    await a.page.route(/latex\.wasm$/, (route) => route.abort());
    await a.keys("t");
    await a.page.mouse.click(420, 220);
    await a.page.keyboard.type("- an ");
    await a.keys("Control+b");
    await a.page.keyboard.type("eigen");
    await a.keys("Control+b");
    await a.page.keyboard.type(" value\n$\\lambda^2$\n\n$5 and $6");
    const source = "- an **eigen** value\n- $\\lambda^2$\n$5 and $6";
    assert.equal(await textField(a).inputValue(), source);

    // The words don't wait for the typesetter, and get their outlines when it comes.
    await a.page.getByText("formulas show as their source for now").waitFor();
    await a.keys("Escape");
    await stored(relay, links.edit, "the words are saved", (all) => sourcesOf(all)[0] === source);
    await a.page.unroute(/latex\.wasm$/);
    const elements = await stored(relay, links.edit, "the formula has outlines", hasOutlines);
    assert.deepEqual(wordsOf(elements), ["• an eigen value\n• $\\lambda^2$\n$5 and $6"]);

    await a.keys("Enter", "Control+End", "Enter");
    await a.page.getByRole("button", { name: "Formula in LaTeX" }).click();
    await a.page.keyboard.insertText("1 + \\farc{a}{b}");
    await a.page.getByText("There is no command \\farc.").waitFor();
    assert.equal(await a.page.locator("#formula-excerpt mark").textContent(), "\\farc");
    await shot(a, "formatting-fault");
    await textField(a).fill(`${source}\n$\\def\\a{\\a\\a}\\a$`);
    await a.page.getByText("Its macros or brackets go too deep").waitFor();
    await textField(a).fill(source);
    await a.keys("Escape", "Escape");
    await seeTheSame(a, viewer);

    await viewer.keys("/");
    await viewer.page.keyboard.type("an eigen value");
    await viewer.page.locator("#search-results button").waitFor();
    assert.ok(!fetched.includes("latex"));
  },
);

scenario("a note is formatted on a phone, in the dark", async ({ stage, relay, links }) => {
  const viewport = { width: 375, height: 667 };
  const a = await stage.join(links.edit, { viewport, hasTouch: true, colorScheme: "dark" });
  await a.keys("n");
  await a.page.mouse.click(190, 270);
  await a.page.keyboard.insertText("Energy");
  await a.page.getByRole("button", { name: "Heading" }).tap();
  await a.page.keyboard.insertText("\n$$E = \\frac12 mv^2$$");
  await stored(relay, links.edit, "the formula has outlines", hasOutlines);
  assert.equal(await textField(a).inputValue(), "# Energy\n$$E = \\frac12 mv^2$$");
  for (const id of ["#format-bar", "#text-preview"]) {
    const { x, width } = await a.page.locator(id).boundingBox();
    assert.ok(x >= 0 && x + width <= viewport.width, id);
  }
  await shot(a, "formatting-phone");
});

const NOTES = `# Week 3: *eigenvalues*

A **square** matrix, ~~any~~ \`A\`, and [the notes](https://example.org/notes).

1. Solve $\\det(A - \\lambda I) = 0$
   - then check
2. Find each vector

$$\\begin{pmatrix} 2 & 1 \\\\ 1 & 2 \\end{pmatrix} v = \\lambda v$$

> Quoted words

\`\`\`python
w, v = eig(A)  # *both*
\`\`\`
`;

scenario(
  "Markdown files and pasted HTML keep their structure, and so do the exports",
  async ({ stage, relay, links }) => {
    const file = (name) => join(relay.folder, name);
    const a = await stage.join(links.edit);
    await bring(a, "drop", { files: [{ name: "notes.md", type: "", content: NOTES }] });
    const dropped = await stored(relay, links.edit, "the file is there", hasOutlines);
    await a.keys("Escape");
    await a.settles();
    await shot(a, "formatting-file");

    const other = await relay.newBoard();
    writeFileSync(file("notes.md"), NOTES);
    await relay.import(other.edit, file("notes.md"));
    const kept = (elements) => elements.map((it) => it.customData.quadboardText);
    assert.deepEqual(kept(await relay.elements(other.edit)), kept(dropped));

    const link = links.view.replace(/^http:\/\/[^/]+/, relay.base);
    for (const name of ["out.pdf", "out.svg"]) await quadboard("export", link, "-o", file(name));
    const words = execFileSync(PDFTOTEXT, [file("out.pdf"), "-"], { encoding: "utf8" });
    assert.match(words, /Week\s3:\seigenvalues\s+A square matrix, any A, and the notes\./);
    assert.match(readFileSync(file("out.svg"), "utf8"), /href="https:\/\/example.org\/notes"/);

    await a.page.evaluate(() => {
      const clipboardData = new DataTransfer();
      clipboardData.setData("text/plain", "Plan\nread 2*x*");
      clipboardData.setData("text/html", "<h2>Plan</h2><ol><li><b>read</b> 2*x*</ol>");
      const event = new ClipboardEvent("paste", { bubbles: true, clipboardData });
      document.getElementById("surface").dispatchEvent(event);
    });
    await until("the paste is there", async () =>
      sourcesOf(await relay.elements(links.edit)).includes("## Plan\n\n1. **read** 2*x\\*"),
    );
  },
  needs(PDFTOTEXT, "Poppler"),
);
