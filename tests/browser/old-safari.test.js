import assert from "node:assert/strict";
import { imitateOldSafari, OLD_SAFARI, rewriteStyles } from "./compat/imitate.js";
import { mainFlows } from "./support/main-flows.js";
import { scenario } from "./support/scenario.js";

scenario("the main flows work without what Safari 15.4 lacks", async (setting) => {
  const person = await setting.stage.visit("about:blank", { userAgent: OLD_SAFARI });
  await imitateOldSafari(person.page);
  await mainFlows(setting, person);
  const left = await person.page.evaluate(() => [
    typeof document.body.showPopover,
    typeof OffscreenCanvas,
  ]);
  assert.deepEqual(left, ["undefined", "undefined"], "nothing was taken out");

  // Safari 15 knows no narrower way to allow WebAssembly.
  const policyOf = async ({ page }) => (await page.reload()).headers()["content-security-policy"];
  assert.match(await policyOf(person), /'unsafe-eval'/);
  assert.doesNotMatch(await policyOf(setting.stage.people[1]), /'unsafe-eval'/);
});

scenario("an older browser gets a sentence", async ({ stage, links }) => {
  const notice = ({ page }) => page.getByText("This browser can’t run Quadboard");
  assert.equal(await notice(await stage.join(links.view)).isVisible(), false);

  const ages = [
    (page) => page.addInitScript(() => delete window.WebAssembly),
    (page) => page.addInitScript(() => delete window.HTMLDialogElement),
    // It runs none of the script, and knows nothing of :has().
    async (page) => {
      await page.route("**/start.js", (route) => route.abort());
      await rewriteStyles(page, (css) => css.replaceAll(":has(", ":unknown("));
    },
  ];
  for (const age of ages) {
    const person = await stage.visit("about:blank");
    await age(person.page);
    await person.page.goto(links.edit);
    await notice(person).waitFor();
    assert.equal(await person.page.locator("#board-page").isVisible(), false);
  }
});
