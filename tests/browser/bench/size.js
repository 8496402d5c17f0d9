// What a first visit to a board downloads, fonts aside, as the relay sends it over plain http.

import assert from "node:assert/strict";
import { benchmark } from "./support.js";

const LIMIT = 750_000;

await benchmark("size", async (stage) => {
  const relay = await stage.startRelay();
  const person = await stage.visit("about:blank");
  const requests = [];
  person.page.on("requestfinished", (request) => requests.push(request));
  await person.page.goto((await relay.newBoard()).edit);
  await person.settles();

  const detail = {};
  for (const request of requests.filter((request) => request.resourceType() !== "font")) {
    assert.ok(request.url().startsWith(relay.home), `asked another host for ${request.url()}`);
    const name = request.isNavigationRequest() ? "index.html" : request.url().split("/").at(-1);
    detail[name] = (await request.sizes()).responseBodySize;
  }
  assert.ok(detail["web_bg.wasm"] > 0);
  const ours = Object.values(detail).reduce((sum, bytes) => sum + bytes);
  const unit = "gzipped bytes; the peer is the limit";
  return { ours, peer: LIMIT, unit, target: "under 750 kB", met: ours < LIMIT, detail };
});
