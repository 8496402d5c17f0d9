import { until } from "./wait.js";

export const PHONE = { viewport: { width: 390, height: 844 }, hasTouch: true, isMobile: true };

/** Opens a board under a name. `sent` then lists the page's WebSocket frames, in hex. */
export async function joinAs(stage, link, name, device) {
  const person = await stage.visit("about:blank", device);
  person.sent = [];
  person.page.on("websocket", (socket) => {
    socket.on("framesent", ({ payload }) => person.sent.push(payload.toString("hex")));
  });
  await person.page.addInitScript((own) => localStorage.setItem("quadboard.name", own), name);
  await person.page.goto(link);
  await person.settles();
  return person;
}

/** Clicks the buttons with these names, in turn. */
export async function press(person, ...names) {
  for (const name of names) await person.page.getByRole("button", { name, exact: true }).click();
}

export function confirm(person) {
  return person.page.locator("#confirm-yes").click();
}

/** Waits until the camera has come to rest on a board point, give or take a frame's label. */
export function staysNear(person, [x, y]) {
  return until(`the camera is at ${x}, ${y}`, () => {
    const place = person.place();
    return place && Math.hypot(place[0] - x, place[1] - y) < 30;
  });
}
