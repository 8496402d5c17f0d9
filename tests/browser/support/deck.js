// Decks for tests, pictures and benchmarks, which Chromium prints.

import { writeFileSync } from "node:fs";
import { join } from "node:path";

const STYLE = `
  @page { size: 1280px 720px; margin: 0 }
  body { margin: 0; color: #1f2933; font: 32px "Noto Sans", sans-serif }
  section { position: relative; box-sizing: border-box; height: 720px; padding: 0 72px; overflow: hidden }
  h1 { margin: 0 -72px 48px; padding: 36px 72px; background: #1d3557; color: #fff; font-size: 48px }
  li { margin-bottom: 22px }
  footer { position: absolute; right: 48px; bottom: 24px; color: #7b8794; font-size: 20px }
  svg { position: absolute; top: 190px; right: 72px; overflow: visible; font: italic 26px serif }`;

/** The colour of the band at the top of each slide. */
export const BAND = [0x1d, 0x35, 0x57];

/** A slide with a list, and a plot of an oscillation that dies away at a rate. */
export function slide(title, points, rate = 2.4) {
  const curve = Array.from({ length: 241 }, (_, step) => {
    const share = step / 240;
    return [500 * share, (200 - 170 * Math.exp(-rate * share) * Math.cos(27 * share)).toFixed(1)];
  });
  return `<h1>${title}</h1>
    <ul style="width: 520px; padding-left: 36px">${points.map((it) => `<li>${it}`).join("")}</ul>
    <svg width="520" height="400" fill="none" stroke="#52606d" stroke-width="2">
      <path d="M0 0V400M0 200H520" /><polyline points="${curve.join(" ")}" stroke="#1971c2" stroke-width="4" />
      <g fill="#52606d" stroke="none"><text x="-26" y="16">x</text><text x="508" y="234">t</text></g>
    </svg>`;
}

/** Gives the bytes of a PDF with a page of 1280 by 720 for each slide's markup. */
export async function printDeck(stage, slides) {
  const page = await stage.browser.newPage();
  const sections = slides.map((it, nth) => `<section>${it}<footer>${nth + 1}</footer></section>`);
  await page.setContent(`<style>${STYLE}</style>${sections.join("")}`);
  const bytes = await page.pdf({ preferCSSPageSize: true, printBackground: true });
  await page.close();
  return bytes;
}

/** The same, as a file in a relay's folder. */
export async function saveDeck(stage, relay, slides) {
  const file = join(relay.folder, "deck.pdf");
  writeFileSync(file, await printDeck(stage, slides));
  return file;
}
