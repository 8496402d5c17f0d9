import { joinOverWireAs } from "./support/classroom.js";
import { scenario } from "./support/scenario.js";

scenario("an owner who reloads as the camera comes to rest is still the owner", async (given) => {
  const owner = await joinOverWireAs(given.stage, given.links.owner, "Teacher");
  // The address is rewritten 0.4 s after the pan, while the reload is still on its way.
  owner.wire.delay = 1000;
  await owner.page.evaluate(() => {
    const wheel = new WheelEvent("wheel", { deltaY: 300, bubbles: true, cancelable: true });
    document.getElementById("surface").dispatchEvent(wheel);
    setTimeout(() => location.reload());
  });
  await owner.page.waitForEvent("framenavigated", () => true);
  const loaded = owner.page.waitForEvent("load");
  owner.wire.delay = 0;
  await loaded;
  await owner.settles();
  if (await owner.page.locator("#open-lesson").isHidden()) throw new Error("they are a viewer");
});
