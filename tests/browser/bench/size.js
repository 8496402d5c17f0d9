// What a first visit to a board downloads, fonts aside, as the relay sends it over plain http.

import { BUDGET, firstScreen } from "../support/first-screen.js";
import { benchmark } from "./support.js";

await benchmark("size", async (stage) => {
  const detail = {};
  for (const [name, request] of await firstScreen(stage, await stage.startRelay())) {
    detail[name] = (await request.sizes()).responseBodySize;
  }
  const ours = Object.values(detail).reduce((sum, bytes) => sum + bytes);
  const unit = "gzipped bytes; the peer is the limit";
  return { ours, peer: BUDGET, unit, target: "under 750 kB", met: ours < BUDGET, detail };
});
