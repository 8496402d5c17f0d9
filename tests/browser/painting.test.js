import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { startCluster } from "./support/cluster.js";
import { textField } from "./support/editing.js";
import { element, scribbles, text } from "./support/elements.js";
import { at, line } from "./support/person.js";
import { onPort } from "./support/relay.js";
import { scenario } from "./support/scenario.js";
import { until } from "./support/wait.js";

const MIDDLE = [490, 260, 300, 200];
const WHITE =
  '<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"><rect width="9" height="9" fill="#fff"/></svg>';

/** Imports a white picture over a box of the board, and then elements on it. */
async function addWorksheet(relay, link, box, onIt = []) {
  const file = join(relay.folder, "worksheet.excalidraw");
  const elements = [element("image", ...box, { fileId: "white" }), ...onIt];
  const files = { white: { dataURL: `data:image/svg+xml;base64,${btoa(WHITE)}` } };
  writeFileSync(file, JSON.stringify({ type: "excalidraw", elements, files }));
  await relay.import(link, file);
}

/** How many pixels of one layer, in a box of the window, are painted at all, dark and light. */
function shades(person, layer, box) {
  const count = ({ layer, box }) => {
    const { data } = document
      .getElementById(layer)
      .getContext("2d")
      .getImageData(...box);
    const found = { painted: 0, dark: 0, light: 0 };
    for (let index = 0; index < data.length; index += 4) {
      found.painted += data[index + 3] > 0;
      found.dark += data[index + 3] > 200 && data[index] < 130;
      found.light += data[index + 3] > 200 && data[index] > 190;
    }
    return found;
  };
  return person.page.evaluate(count, { layer, box });
}

scenario("in the dark, ink and words are dark on a picture and light beside it", async (given) => {
  const { stage, relay, links } = given;
  await addWorksheet(relay, links.edit, [-200, -150, 300, 300]);
  const a = await stage.join(at(links.edit, 0, 0), { colorScheme: "dark" });
  const isReadable = async (layer) =>
    (await shades(a, layer, [500, 350, 100, 20])).dark > 50 &&
    (await shades(a, layer, [780, 350, 100, 20])).light > 50;
  await a.keys("p");
  await a.press(line([480, 360], [900, 360]));
  await until("the ink under the pen is readable", () => isReadable("live-layer"));
  await a.lift();
  await until("the settled ink is readable", () => isReadable("settled-layer"));

  await a.keys("t");
  await a.page.mouse.click(500, 260);
  const color = () => textField(a).evaluate((field) => getComputedStyle(field).color);
  await until("what is typed is dark", async () => (await color()) === "rgb(30, 30, 30)");
});

async function isTiled(person) {
  await person.keys("x");
  await until("tiles stand in for cells", async () => {
    return Number(await person.page.locator("#xray-overview").textContent()) > 0;
  });
  await person.keys("x");
}

async function zoom(person, steps) {
  await person.page.mouse.move(640, 360);
  await person.page.keyboard.down("Control");
  for (let step = 0; step < Math.abs(steps); step += 1) {
    await person.page.mouse.wheel(0, -60 * Math.sign(steps));
  }
  await person.page.keyboard.up("Control");
}

const hatching = async (person) => (await shades(person, "live-layer", MIDDLE)).painted;

scenario("tiled ink shows on a picture in either theme, and stays when offline", async (given) => {
  const { stage, relay, links } = given;
  const writing = scribbles(7000, [-1200, -700, 2400, 1400], 30);
  await addWorksheet(relay, links.edit, [-1500, -900, 3000, 1800], writing);
  const a = await stage.joinOverWire(at(links.edit, 0, 0, 0.25));
  await isTiled(a);
  const isWritten = async () => {
    const inked = await a.inkIn(MIDDLE, ["settled-layer"]);
    return inked > 5000 && inked < 55_000;
  };
  await until("the writing is on the picture", isWritten);
  const light = await a.inkIn(MIDDLE, ["settled-layer"]);
  await a.page.emulateMedia({ colorScheme: "dark" });
  await until("it is as dark in the dark theme", async () => {
    const isDark = (await shades(a, "settled-layer", [0, 0, 9, 9])).dark > 0;
    return isDark && Math.abs((await a.inkIn(MIDDLE, ["settled-layer"])) / light - 1) < 0.2;
  });
  await a.settles();

  a.wire.cut();
  await a.becomes("offline");
  await a.pan(20_000, 0);
  await until("what was never loaded is hatched", () => hatching(a));
  await a.pan(-20_000, 0);
  await until("the tiles are back", async () => (await isWritten()) && !(await hatching(a)));
  const before = await a.picture();
  await zoom(a, 6);
  await until("they stand in for finer ones", async () => {
    return a.place()[2] > 0.5 && (await a.picture()) !== before && (await isWritten());
  });
});

scenario("offline, only what was never loaded is hatched", async ({ stage, relay, links }) => {
  await relay.import(links.edit, [text(8000, 0, "far away")]);
  const a = await stage.joinOverWire(at(links.edit, 0, 0));
  a.wire.cut();
  await a.becomes("offline");
  await zoom(a, 12);
  await until("the view is closer", () => a.place()[2] > 3);
  await a.nextFrame();
  assert.equal(await hatching(a), 0, "paper that is known to be empty is hatched");

  await a.page.goto(at(a.page.url(), 8000, 0));
  await until("the unknown part is hatched", () => hatching(a));
  a.wire.mend();
  await until("the words take its place", async () => {
    return !(await hatching(a)) && (await a.inkIn(MIDDLE));
  });
});

async function fetchFontAgain({ stage }) {
  const [first, second] = await startCluster(stage, ["library", "lab"]);
  const links = await second.newBoard();
  const a = await stage.join(at(onPort(links.edit, first.port), 0, 0));
  await a.page.route(`${first.home}fonts/*`, (route) => route.abort());
  const failure = a.page.waitForEvent("requestfailed", (it) => it.url().includes("mono"));
  await second.import(links.edit, [text(-100, 0, "iiiiiiii", { fontFamily: 3, width: 0 })]);
  await failure;
  await a.settles();
  const inStandIn = await a.picture();

  await first.kill();
  const hasMono = () =>
    [...document.fonts].some((face) => face.family.includes("Mono") && face.status === "loaded");
  await until("the font arrives", () => a.page.evaluate(hasMono));
  await until("the words are painted again", async () => (await a.picture()) !== inStandIn);
}

scenario("a font that failed is fetched again, from the relay now in use", fetchFontAgain, {
  bare: true,
});
