import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { bring, stored } from "./support/editing.js";
import { joinAs, press } from "./support/lesson.js";
import { at, line } from "./support/person.js";
import { ROOT } from "./support/programs.js";
import { scenario } from "./support/scenario.js";
import { until } from "./support/wait.js";

/** Red on the left and blue on the right, turned clockwise by its Exif, with SECRET metadata. */
function located(extension, type) {
  const name = `located.${extension}`;
  return { name, type, content: readFileSync(join(ROOT, "drawing/tests/drawing/fixtures", name)) };
}

function nameOf([red, green, blue]) {
  if (green > 250) return "paper";
  return green > 100 ? "blank" : red > blue ? "red" : "blue";
}

function sees({ page }, expected) {
  const pixel = (point) => {
    const scratch = new OffscreenCanvas(1, 1).getContext("2d");
    scratch.drawImage(document.getElementById("settled-layer"), -point[0], -point[1]);
    return [...scratch.getImageData(0, 0, 1, 1).data];
  };
  return until(`the board shows ${JSON.stringify(expected)}`, async () => {
    for (const [name, point] of Object.entries(expected)) {
      if (nameOf(await page.evaluate(pixel, point)) !== name) return false;
    }
    return true;
  });
}

/** From its next load on, the page lists the image files that it is sent in `filesSent`. */
function listFilesSent({ page }) {
  return page.addInitScript(() => {
    const { send } = XMLHttpRequest.prototype;
    window.filesSent = [];
    XMLHttpRequest.prototype.send = function (body) {
      this.addEventListener("load", () => {
        const isImage = this.responseURL.includes("/blobs/") && this.status === 200;
        if (isImage) filesSent.push(this.response);
      });
      send.call(this, body);
    };
  });
}

/** Whether any pixel of the latest such file is the photograph's blue. */
function wasSentBlue({ page }) {
  return page.evaluate(async () => {
    const bitmap = await createImageBitmap(filesSent.at(-1));
    const scratch = new OffscreenCanvas(bitmap.width, bitmap.height).getContext("2d");
    scratch.drawImage(bitmap, 0, 0);
    const { data } = scratch.getImageData(0, 0, bitmap.width, bitmap.height);
    return data.some((red, index) => index % 4 === 0 && data[index + 2] > red + 60);
  });
}

/** What this editor adds is four times its own size for everyone else. */
const joinFromAfar = (stage, links) => stage.join(at(links.edit, 0, 0, 0.25));

const [TOP, BOTTOM] = [
  [640, 250],
  [640, 470],
];

scenario("a viewer gets what a crop leaves, and more when it is taken back", async (given) => {
  const { stage, relay, links } = given;
  const [owner, view] = [links.owner, links.view].map((link) => at(link, 0, 0));
  const teacher = await joinAs(stage, owner, "Teacher");
  const student = await joinAs(stage, view, "Student");
  await bring(await joinFromAfar(stage, links), "drop", { files: [located("jpg", "image/jpeg")] });
  await sees(student, { red: TOP, blue: BOTTOM });
  const [{ y, height }] = await stored(relay, links.owner, "it is saved", ([only]) => only);
  const foot = 360 + y + height + 5;
  await sees(teacher, { red: TOP });
  await teacher.keys("v");
  await teacher.page.mouse.dblclick(640, 360);
  await teacher.drag(line([640, foot], [640, 340], 3));
  await sees(student, { red: TOP, paper: BOTTOM });

  await listFilesSent(student);
  await student.page.reload();
  await sees(student, { red: TOP, paper: BOTTOM });
  assert.equal(await wasSentBlue(student), false);

  await teacher.keys("Escape", "Control+z");
  await sees(student, { red: TOP, blue: BOTTOM });

  await teacher.keys("Control+Shift+z");
  await sees(student, { red: TOP, paper: BOTTOM });
  await student.page.reload();
  await sees(student, { red: TOP, paper: BOTTOM });
  await press(student, "Raise hand");
  assert.equal(await wasSentBlue(student), false);
  await press(teacher, "Lesson", "Give the pen");
  await until("the pen brings the whole picture", () => wasSentBlue(student));
});

scenario("a photograph leaves the page without its position", async ({ stage, links }) => {
  const [edit, view] = [links.edit, links.view].map((link) => at(link, 0, 0));
  const [a, viewer] = await Promise.all([joinFromAfar(stage, links), stage.join(view)]);
  const [upright, onItsSide] = [
    { red: [530, 360], blue: [750, 360] },
    { red: TOP, blue: BOTTOM },
  ];
  const editor = await stage.join(edit);
  await listFilesSent(editor);
  await editor.page.reload();
  const kinds = [
    [located("jpg", "image/jpeg"), onItsSide],
    [located("png", "image/png"), onItsSide],
    [located("webp", "image/webp"), upright],
    [located("avif", "image/avif"), upright],
  ];
  for (const [file, look] of kinds) {
    await bring(a, "drop", { files: [file] });
    await sees(viewer, look);
    const sent = await until("another editor has the stored file", () =>
      editor.page.evaluate(() => filesSent.pop()?.text()),
    );
    assert.ok(file.content.includes("SECRET") && !sent.includes("SECRET"), file.name);
    await a.keys("Delete");
    await sees(viewer, { paper: [640, 360] });
  }
});
