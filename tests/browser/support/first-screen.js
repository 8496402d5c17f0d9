import assert from "node:assert/strict";
import { MODULE } from "./modules.js";

/** Gzipped bytes. */
export const BUDGET = 750_000;

/** The requests that a first visit to a board needs, fonts and the board aside, by the name of the file. */
export async function firstScreen(stage, relay) {
  const person = await stage.visit("about:blank");
  const requests = [];
  person.page.on("requestfinished", (request) => requests.push(request));
  // The board must be drawn without them, or they would have to be counted.
  await person.page.route(MODULE, () => {});
  await person.page.goto((await relay.newBoard()).edit);
  await person.settles();

  const files = {};
  const isOfPage = (request) => request.resourceType() !== "font" && !/\/api\//.test(request.url());
  for (const request of requests.filter(isOfPage)) {
    assert.ok(request.url().startsWith(relay.home), `asked another host for ${request.url()}`);
    files[request.isNavigationRequest() ? "index.html" : request.url().split("/").at(-1)] = request;
  }
  assert.ok(files["web_bg.wasm"]);
  return Object.entries(files);
}
