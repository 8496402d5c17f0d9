import assert from "node:assert/strict";
import { startCluster } from "./support/cluster.js";
import { line, seeTheSame } from "./support/person.js";
import { onPort } from "./support/relay.js";
import { scenario } from "./support/scenario.js";

async function failOver({ stage }) {
  const [first, second] = await startCluster(stage, ["library", "lab"]);
  const links = await first.newBoard();
  const [a, b] = await Promise.all([
    stage.join(links.edit),
    stage.join(onPort(links.edit, second.port)),
  ]);
  await a.keys("x");
  await a.page.getByText("The token goes round 2 relays in").waitFor();
  await a.keys("x");

  await b.press(line([400, 200], [600, 200]));
  await a.seesInkAt([500, 200], ["live-layer"]);
  await b.lift();
  await a.press(line([400, 400], [600, 400]));
  await b.seesInkAt([500, 400], ["live-layer"]);

  await first.kill();
  await a.move(line([600, 400], [800, 400]));
  await a.lift();
  await b.seesInkAt([420, 400], ["settled-layer"]);
  await b.seesInkAt([780, 400], ["settled-layer"]);
  await seeTheSame(a, b);
  assert.equal((await second.elements(links.view)).length, 2);
  assert.equal(new URL(a.page.url()).port, String(first.port), "the page navigated");
}

scenario("ink crosses relays, and a stroke outlives its relay", failOver, { bare: true });
