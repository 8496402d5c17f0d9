// When a drawing appears, judged by the frames that the browser puts on screen, so that any page
// is timed in the same way.

import assert from "node:assert/strict";

/** How far a block's darkness may be from what it is in the end. */
const TOLERANCE = 0.3;

/** Runs in a page: how dark each block of each frame is. The edges, with the controls, are left out. */
async function darkness(frames) {
  const blocks = async (base64) => {
    const bytes = Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
    const picture = await createImageBitmap(new Blob([bytes]));
    const { width, height } = picture;
    const context = new OffscreenCanvas(width, height).getContext("2d");
    context.drawImage(picture, 0, 0);
    return Array.from({ length: 24 }, (_, block) => {
      const [x, y] = [0.05 + 0.15 * (block % 6), 0.14 + 0.18 * Math.floor(block / 6)];
      const { data } = context.getImageData(x * width, y * height, 0.15 * width, 0.18 * height);
      const greens = data.filter((_, index) => index % 4 === 1);
      return greens.reduce((sum, green) => sum + 255 - green, 0) / greens.length;
    });
  };
  return Promise.all(frames.map(blocks));
}

/** Milliseconds from navigation until the drawing is on screen. `finished` waits until it is whole. */
export async function timeToPicture(stage, { page }, link, finished) {
  const categories = ["disabled-by-default-devtools.screenshot", "blink.user_timing"];
  await stage.browser.startTracing(page, { categories, screenshots: true });
  await page.goto(link, { waitUntil: "commit" });
  await finished();
  await page.evaluate(() => new Promise((done) => setTimeout(done, 400)));
  const events = JSON.parse(await stage.browser.stopTracing()).traceEvents;

  const isOurs = ({ name, args }) =>
    name === "navigationStart" && args.data?.documentLoaderURL?.startsWith(link.split("#")[0]);
  const start = Math.min(...events.filter(isOurs).map((event) => event.ts));
  const frames = events.filter((event) => event.name === "Screenshot" && event.ts > start);
  frames.sort((a, b) => a.ts - b.ts);
  const inks = await page.evaluate(
    darkness,
    frames.map((frame) => frame.args.snapshot),
  );
  assert.ok(Math.min(...inks.at(-1)) > 1, `a part of the screen is blank: ${inks.at(-1)}`);
  const isWhole = (ink) =>
    ink.every((dark, block) => Math.abs(dark / inks.at(-1)[block] - 1) < TOLERANCE);
  // If the drawing goes and comes again, it is the last coming that counts.
  const first = inks.findLastIndex((ink) => !isWhole(ink)) + 1;
  return (frames[first].ts - start) / 1000;
}
