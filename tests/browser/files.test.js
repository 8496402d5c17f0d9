import assert from "node:assert/strict";
import {
  bring,
  chooseFromMenu,
  downloaded,
  draw,
  exportAs,
  stored,
  wordsOf,
} from "./support/editing.js";
import { text } from "./support/elements.js";
import { at, line } from "./support/person.js";
import { scenario } from "./support/scenario.js";
import { until } from "./support/wait.js";

const drawing = (elements) => JSON.stringify({ type: "excalidraw", version: 2, elements });
const problem = (person, words) =>
  person.page.locator(".toast.problem", { hasText: words }).waitFor();

/** A PNG of one colour. */
async function picture({ page }, colour) {
  const url = await page.evaluate((colour) => {
    const canvas = Object.assign(document.createElement("canvas"), { width: 120, height: 80 });
    Object.assign(canvas.getContext("2d"), { fillStyle: colour }).fillRect(0, 0, 120, 80);
    return canvas.toDataURL();
  }, colour);
  return {
    name: "picture.png",
    type: "image/png",
    content: Buffer.from(url.split(",")[1], "base64"),
  };
}

function seesColour({ page }, colour) {
  const centre = () => {
    const scratch = new OffscreenCanvas(1, 1).getContext("2d");
    scratch.drawImage(document.getElementById("settled-layer"), -640, -360);
    return scratch.getImageData(0, 0, 1, 1).data.slice(0, 3).join();
  };
  return until(
    `the centre is ${colour}`,
    async () => (await page.evaluate(centre)) === colour.join(),
  );
}

async function pick(person, open, { name, type, content }) {
  const choosing = person.page.waitForEvent("filechooser");
  // The browser must have heard that the test takes the chooser before one opens.
  await person.nextFrame();
  await open();
  const chooser = await choosing;
  await chooser.setFiles({ name, mimeType: type, buffer: Buffer.from(content) });
}

scenario("viewers see each picture that is picked, dropped or pasted", async ({ stage, links }) => {
  const [edit, view] = [links.edit, links.view].map((link) => at(link, 0, 0));
  const [a, viewer] = await Promise.all([stage.join(edit), stage.join(view)]);
  await pick(
    a,
    () => a.page.getByRole("button", { name: "Image" }).click(),
    await picture(a, "#f00"),
  );
  await seesColour(viewer, [255, 0, 0]);
  await a.keys("Delete");
  await seesColour(viewer, [255, 255, 255]);
  await bring(a, "drop", { files: [await picture(a, "#00f")] });
  await seesColour(viewer, [0, 0, 255]);
  await a.keys("Delete");
  await bring(a, "paste", { files: [await picture(a, "#0f0")] });
  await seesColour(viewer, [0, 255, 0]);

  await a.settles();
  await Promise.all([a.page.close(), viewer.page.close()]);
  await seesColour(await stage.join(view), [0, 255, 0]);
});

scenario("a picture is cropped and given a link", async ({ stage, relay, links }) => {
  const [edit, view] = [links.edit, links.view].map((link) => at(link, 0, 0));
  const [a, viewer] = await Promise.all([stage.join(edit), stage.join(view)]);
  await bring(a, "drop", { files: [await picture(a, "#f00")] });
  await seesColour(viewer, [255, 0, 0]);
  await a.page.mouse.dblclick(640, 360);
  await a.drag(line([575, 360], [665, 360], 3));
  await seesColour(viewer, [255, 255, 255]);

  await a.keys("Escape", "Control+k");
  const dialog = a.page.getByRole("dialog", { name: "Link to" });
  await dialog.getByRole("textbox").fill("javascript:top.close()");
  await a.keys("Enter");
  await dialog.getByRole("alert").getByText("must start with https://").waitFor();
  await dialog.getByRole("textbox").fill("example.org/notes");
  await a.keys("Enter");
  const [image] = await stored(relay, links.edit, "it is linked", ([only]) => only?.link);
  assert.equal(image.link, "https://example.org/notes");
  const crop = { x: 90, y: 0, width: 30, height: 80, naturalWidth: 120, naturalHeight: 80 };
  assert.deepEqual([image.x, image.width, image.crop], [30, 30, crop]);
});

scenario(
  "a bad file is named with its cause, and adds nothing",
  async ({ stage, relay, links }) => {
    const a = await stage.join(links.edit);
    const whole = drawing([text(0, 0, "First"), text(0, 50, "Second")]);
    const png = await picture(a, "#f00");
    const files = [
      [{ name: "cut.excalidraw", content: whole.slice(0, -40) }, "cut.excalidraw is cut short"],
      [
        { name: "other.json", content: '{"name":"x"}' },
        "other.json is not an Excalidraw or Quadboard drawing",
      ],
      [{ ...png, content: png.content.subarray(0, 30) }, "picture.png is damaged"],
      [
        { name: "photo.heic", type: "image/heic", content: "\0\0\0\x18ftypheic" },
        "photo.heic is a HEIC photo, which this browser can’t read",
      ],
    ];
    for (const [file, message] of files) {
      await bring(a, "drop", { files: [file] });
      await problem(a, message);
    }
    const huge = { ...png, content: Buffer.concat([png.content, Buffer.alloc(20 << 20)]) };
    await pick(a, () => a.keys("i"), huge);
    await problem(a, "picture.png is 21 MiB, and the limit for a picture is 20 MiB");
    assert.deepEqual(await relay.elements(links.edit), []);

    const lacking = { id: "i", type: "image", x: 0, y: 0, width: 90, height: 90, fileId: "absent" };
    const file = { name: "lacking.excalidraw", type: "", content: drawing([lacking]) };
    await pick(a, () => chooseFromMenu(a, "Import…"), file);
    await a.page
      .getByRole("dialog", { name: "Imported lacking.excalidraw" })
      .getByText(/image/i)
      .last()
      .waitFor();
  },
);

scenario(
  "a diagram goes to another board by clipboard and by file",
  async ({ stage, relay, links }) => {
    const a = await stage.join(at(links.edit, 640, 360));
    await draw(a, "r", [320, 160], [480, 240], "Ask");
    await bring(a, "drop", { files: [await picture(a, "#f00")], at: [880, 200] });
    await a.seesInkAt([880, 200]);
    await draw(a, "a", [400, 200], [880, 200]);
    const isWhole = (all, copies) => {
      const ids = all.map((element) => element.id);
      const bound = all.filter(
        (it) => ids.includes(it.startBinding?.elementId) && ids.includes(it.endBinding?.elementId),
      );
      return all.length === 4 * copies && bound.length === copies;
    };
    await stored(relay, links.edit, "it is saved", (all) => isWhole(all, 1));

    const other = (await relay.newBoard()).edit;
    const b = await stage.join(other, { beside: a });
    await a.keys("Control+a");
    await a.page.evaluate(() => {
      addEventListener(
        "copy",
        (event) => (window.copied = event.clipboardData.getData("text/plain")),
      );
    });
    await until("the copy is Excalidraw's, with the picture in it", async () => {
      await a.keys("Control+c");
      const copied = JSON.parse(await a.page.evaluate(() => window.copied));
      return copied.type === "excalidraw/clipboard" && Object.keys(copied.files).length === 1;
    });
    await b.keys("Control+v");
    await stored(relay, other, "the paste is saved", (all) => isWhole(all, 1));

    // What the page has never loaded is exported too.
    await relay.import(links.edit, [text(1e6, 1e6, "Far away")]);
    await a.keys("Escape");
    const { name, bytes } = await exportAs(a, "Quadboard");
    assert.equal(name, "Test board.quadboard");
    await bring(b, "drop", { files: [{ name, content: bytes }] });
    const all = await stored(relay, other, "the import is saved", (all) => all.length === 9);
    assert.deepEqual(wordsOf(all), ["Ask", "Ask", "Far away"]);
    assert.ok(
      isWhole(
        all.filter((element) => element.text !== "Far away"),
        2,
      ),
    );
  },
);

scenario("work that the relay doesn't have can be downloaded", async ({ stage, links }) => {
  const a = await stage.joinOverWire(links.edit);
  a.wire.cut();
  await a.becomes("offline");
  await draw(a, "r", [320, 160], [480, 240], "Offline");
  const { bytes } = await downloaded(a, () => chooseFromMenu(a, "Download unsaved changes"));
  assert.deepEqual(wordsOf(JSON.parse(bytes).elements), ["Offline"]);
});

scenario("markup, scripts and javascript: links stay inert", async ({ stage, relay }) => {
  const markup = '</text><img src=x onerror="window.ran=1"><script>window.ran=1</script>';
  const link = at((await relay.newBoard(markup)).edit, 640, 360);
  const linked = { ...text(400, 500, "Click me"), link: "javascript:window.ran=1" };
  await relay.import(link, [linked]);
  const [a, b] = await Promise.all([stage.join(link), stage.join(link)]);
  const requests = [];
  for (const { page } of [a, b]) page.context().on("request", (it) => requests.push(it.url()));

  await a.page.locator("#open-people").click();
  await a.page.getByLabel("Your name").fill("<img src=x onerror=window.ran=1>");
  await a.keys("Enter", "Escape");
  await draw(a, "r", [320, 160], [900, 260], markup);
  const svg = `<svg xmlns="http://www.w3.org/2000/svg" width="80" height="80" onload="top.ran=1">
    <script>top.ran=1</script><rect width="80" height="80"/></svg>`;
  await bring(a, "drop", { files: [{ name: "a.svg", type: "image/svg+xml", content: svg }] });
  await b.seesInkAt([640, 360]);
  await b.page.locator(".cursor", { hasText: "<img src=x" }).waitFor();
  await b.keys("Tab");
  await b.page.locator("#announcer", { hasText: markup }).waitFor({ state: "attached" });
  await b.page.mouse.click(420, 512, { button: "right" });
  await b.page.getByRole("menuitem", { name: "Open link" }).click();
  await b.page.locator(".toast", { hasText: "Only links that start with https://" }).waitFor();
  assert.equal(b.page.context().pages().length, 1);

  await a.keys("Escape");
  const exported = (await exportAs(a, "SVG")).bytes.toString();
  const elsewhere = await a.page.context().newPage();
  const parsed = await elsewhere.evaluate((source) => {
    const file = new DOMParser().parseFromString(source, "image/svg+xml");
    const attributes = [...file.querySelectorAll("*")].flatMap((element) => [
      ...element.attributes,
    ]);
    return {
      words: file.documentElement.textContent,
      elements: file.querySelectorAll("script, img, foreignObject, parsererror").length,
      active: attributes.filter((it) => /^on/.test(it.name) || /javascript:/i.test(it.value))
        .length,
    };
  }, exported);
  assert.deepEqual([parsed.elements, parsed.active], [0, 0]);
  assert.ok(parsed.words.includes("</text><img"));
  assert.ok(!(await exportAs(a, "PDF")).bytes.includes("javascript:"));
  const { elements } = JSON.parse((await exportAs(a, "Excalidraw")).bytes);
  assert.ok(wordsOf(elements).includes(markup));
  assert.ok(elements.every((element) => !/javascript:/i.test(element.link ?? "")));

  for (const { page } of [a, b]) {
    assert.equal(await page.evaluate(() => window.ran), undefined);
    assert.equal(await page.locator("img[src=x]").count(), 0);
  }
  assert.deepEqual(
    requests.filter(
      (url) => !url.replace("blob:", "").startsWith(relay.home) || url.endsWith("/x"),
    ),
    [],
  );
});
