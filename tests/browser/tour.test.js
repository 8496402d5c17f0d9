import assert from "node:assert/strict";
import { scenario } from "./support/scenario.js";
import { fingersOf } from "./support/touch.js";
import { until } from "./support/wait.js";

const PHONE = { viewport: { width: 360, height: 640 }, hasTouch: true, isMobile: true };

const zoomOf = ({ page }) => page.locator("#zoom-reset").textContent();
const press = ({ page }, name) => page.getByRole("button", { name }).click();

/** Whether the camera rests with all of an area on screen, large, and under no control. */
async function showsClear(person, [left, top, right, bottom]) {
  const [x, y, zoom] = person.place() ?? [];
  const { width, height } = person.page.viewportSize();
  const [x0, x1] = [left, right].map((side) => width / 2 + (side - x) * zoom);
  const [y0, y1] = [top, bottom].map((side) => height / 2 + (side - y) * zoom);
  const controls = await person.page.evaluate(() =>
    [...document.querySelectorAll(".island")].map((it) => it.getBoundingClientRect().toJSON()),
  );
  const covers = (it) => it.left < x1 && it.right > x0 && it.top < y1 && it.bottom > y0;
  const isOnScreen = x0 >= 0 && y0 >= 0 && x1 <= width && y1 <= height;
  return isOnScreen && y1 - y0 > height / 4 && !controls.some(covers);
}

function endsOnWelcome(person, link) {
  const welcome = link.split("tour=")[1].split(",").slice(-4).map(Number);
  return until("the welcome is clear", () => showsClear(person, welcome));
}

scenario("a tour flies down to one stroke, and ends on a clear welcome", async (given) => {
  const { stage, relay } = given;
  const links = stage.own(await relay.startDemo(2500, 3));
  const a = await stage.visit(links.tour, PHONE);
  await a.page.getByText(/One board, [\d,]+ objects/).waitFor();
  await a.page.getByText("You have received").waitFor();
  await until("it is close to the stroke", async () => Number.parseFloat(await zoomOf(a)) > 700);
  await endsOnWelcome(a, links.tour);
  await a.page.setViewportSize({ width: 640, height: 360 });
  await endsOnWelcome(a, links.tour);

  await press(a, "Visit someone");
  await a.page.locator(".cursor", { hasText: "Bot 3" }).waitFor();
  await until("the welcome is out of sight", () => Math.hypot(...a.place().slice(0, 2)) > 1000);
});

scenario(
  "a tour yields at once, can be replayed, and spares those who want no motion",
  async (given) => {
    const { stage, links } = given;
    const link = `${links.edit}&tour=-9000,-9000,9000,9000,-900,-900,900,900,-300,-200,300,200`;
    const a = await stage.visit(link, { reducedMotion: "reduce", hasTouch: true });
    const caption = a.page.locator("#tour-caption");
    await a.page.locator("#xray").waitFor();
    assert.equal(await caption.isVisible(), false);
    await endsOnWelcome(a, link);

    // The address has lost the tour by now, but the tab has not.
    await a.page.emulateMedia({ reducedMotion: "no-preference" });
    await a.page.reload();
    await a.settles();
    assert.equal(await caption.isVisible(), false);
    await a.keys("x");
    const fingers = await fingersOf(a);
    for (const [name, interrupt] of Object.entries({
      key: () => a.keys("Shift"),
      wheel: () => a.page.mouse.move(300, 300).then(() => a.page.mouse.wheel(0, 1)),
      touch: () => fingers.down([300, 300]).then(fingers.lift),
    })) {
      const before = await zoomOf(a);
      await press(a, "Replay tour");
      await until("it is on its way", async () => (await zoomOf(a)) !== before);
      await interrupt();
      await a.nextFrame();
      await a.nextFrame();
      assert.equal(await caption.isVisible(), false, `after a ${name}`);
      const stoppedAt = await zoomOf(a);
      for (let frame = 0; frame < 5; frame += 1) await a.nextFrame();
      assert.equal(await zoomOf(a), stoppedAt, `after a ${name}`);
      await press(a, "Replay tour");
      await press(a, "Skip");
      await endsOnWelcome(a, link);
    }
  },
);
