import { element } from "./elements.js";
import { onPort } from "./relay.js";
import { until } from "./wait.js";
import { Wire } from "./wire.js";

/** Far from where a page opens, and from each other. */
export const SLIDES = [5000, 9000, 13000].map((x) => ({ x, y: 0, width: 800, height: 500 }));

export function threeSlides(relay, links) {
  const frames = SLIDES.map(({ x, y, width, height }) => element("frame", x, y, width, height));
  return relay.import(links.owner, frames);
}

/** Opens a board under a name, over a `wire` of its own. `prepare` gets the person before that. */
export async function joinOverWireAs(stage, link, name, device, prepare) {
  const person = await stage.visit("about:blank", device);
  person.wire = stage.own(await Wire.start(Number(new URL(link).port)));
  await person.page.addInitScript((own) => localStorage.setItem("quadboard.name", own), name);
  await prepare?.(person);
  await person.page.goto(onPort(link, person.wire.port));
  await person.settles();
  return person;
}

/** Where a slide is in someone's window, by what the address bar says of the camera. */
export function onScreen(person, { x, y, width, height }) {
  const [centreX, centreY, zoom] = person.place() ?? [];
  const window = person.page.viewportSize();
  return {
    x: window.width / 2 + (x - centreX) * zoom,
    y: window.height / 2 + (y - centreY) * zoom,
    width: width * zoom,
    height: height * zoom,
  };
}

/** Waits until the camera has come to rest with all of a slide in the window, and not tiny. */
export function seesSlide(person, slide) {
  return until(`the slide at ${slide.x} is in the window`, () => {
    const [box, { width, height }] = [onScreen(person, slide), person.page.viewportSize()];
    const isInside = box.x >= 0 && box.y >= 0 && box.x + box.width <= width;
    return isInside && box.y + box.height <= height && box.width > width / 4;
  });
}
