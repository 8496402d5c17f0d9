import assert from "node:assert/strict";
import { startCluster } from "./support/cluster.js";
import { line, seeTheSame } from "./support/person.js";
import { onPort } from "./support/relay.js";
import { scenario } from "./support/scenario.js";
import { until } from "./support/wait.js";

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

async function loseTheKeeper({ stage }) {
  const [keeper, edge] = await startCluster(stage, ["library", "lab"], { edges: ["lab"] });
  const a = await stage.join(onPort((await keeper.newBoard()).edit, edge.port));
  await keeper.kill();
  await a.pan(8000, 0);
  await a.page.getByText("The hatched parts of the board may be incomplete").waitFor();
  const hatching = () => a.inkIn([400, 200, 400, 300], ["live-layer"]);
  await until("the unknown part is hatched", hatching);

  await keeper.restart();
  await until("the hatching has gone", async () => (await hatching()) === 0);
  await a.page.locator("#connection-note").waitFor({ state: "hidden" });
}

scenario("an edge with no keeper doesn't pass off the unknown as empty", loseTheKeeper, {
  bare: true,
});
