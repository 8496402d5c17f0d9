/** Fingers on a touch screen. Each call lists where all of them now are. */
export async function fingersOf({ page }) {
  const browser = await page.context().newCDPSession(page);
  const send = (type, points) => {
    const touchPoints = points.map(([x, y], id) => ({ x, y, id }));
    return browser.send("Input.dispatchTouchEvent", { type, touchPoints });
  };
  return {
    down: (...points) => send("touchStart", points),
    move: (...points) => send("touchMove", points),
    lift: () => send("touchEnd", []),
  };
}
