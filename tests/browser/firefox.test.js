import assert from "node:assert/strict";
import puppeteer from "puppeteer-core";
import { countInk, line, WINDOW } from "./support/person.js";
import { findProgram, needs } from "./support/programs.js";
import { onPort } from "./support/relay.js";
import { scenario } from "./support/scenario.js";
import { until } from "./support/wait.js";
import { Wire } from "./support/wire.js";

// Playwright drives only its own build of Firefox. WebDriver BiDi drives the one that people have.
const FIREFOX = findProgram("FIREFOX", "firefox-esr", "firefox");

async function drawTogether({ stage, relay, links }) {
  const extraPrefsFirefox = { "network.dns.localDomains": "board.test", "network.proxy.type": 0 };
  const options = {
    browser: "firefox",
    executablePath: FIREFOX,
    extraPrefsFirefox,
    timeout: 90_000,
  };
  const firefox = stage.own(await puppeteer.launch({ ...options, defaultViewport: WINDOW }));
  const wire = stage.own(await Wire.start(relay.port));
  const [page, other] = await Promise.all([firefox.newPage(), stage.join(links.edit)]);
  const errors = [];
  page.on("pageerror", (error) => errors.push(error.message));

  const becomes = (state) => page.waitForSelector(`[role=status][data-state=${state}]`);
  const seesInkAt = ([x, y], layer) =>
    until(`Firefox has ink at ${x}, ${y}`, () =>
      page.evaluate(countInk, { box: [x - 4, y - 4, 8, 8], layers: [layer] }),
    );
  const press = async (y) => {
    await page.mouse.move(400, y);
    await page.mouse.down();
    await page.mouse.move(600, y, { steps: 6 });
  };

  await page.goto(onPort(links.edit, wire.port));
  await becomes("saved");
  await press(200);
  await other.seesInkAt([500, 200], ["live-layer"]);
  await page.mouse.up();
  await other.seesInkAt([500, 200], ["settled-layer"]);

  await other.press(line([400, 300], [600, 300]));
  await seesInkAt([500, 300], "live-layer");
  await other.lift();
  await seesInkAt([500, 300], "settled-layer");

  wire.cutSockets();
  await becomes("offline");
  await press(400);
  await page.mouse.up();
  await page.reload();
  await seesInkAt([500, 400], "settled-layer");
  wire.mend();
  await other.seesInkAt([500, 400], ["settled-layer"]);
  assert.deepEqual(
    errors.filter((error) => !/establish a connection/.test(error)),
    [],
  );
}

scenario("Firefox draws with Chromium, offline too", drawTogether, needs(FIREFOX, "Firefox"));
