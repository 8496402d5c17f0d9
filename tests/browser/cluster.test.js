import assert from "node:assert/strict";
import { startCluster } from "./support/cluster.js";
import { scribbles, text } from "./support/elements.js";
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
  await a.page.getByRole("button", { name: "Details" }).click();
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

async function leaveTheFullRelay({ stage }) {
  const flagsOf = { lab: ["--max-data-size", "300kB"] };
  const [sound, full] = await startCluster(stage, ["library", "lab"], { flagsOf });
  const links = await sound.newBoard();
  const early = await stage.join(onPort(links.edit, full.port));
  await sound.import(links.edit, scribbles(3000, [5000, 5000, 4000, 4000]));
  await until("the relay is full", async () => (await full.status()).trouble);

  const late = await stage.join(onPort(links.edit, full.port));
  await late.drag(line([400, 200], [600, 200]));
  await until("both have moved", async () => (await sound.status()).browsers === 2);
  await Promise.all([early.settles(), late.settles()]);
  assert.equal((await sound.elements(links.view)).length, 3001);
}

scenario("pages leave a relay that is behind, even on a first visit", leaveTheFullRelay, {
  bare: true,
});

scenario("a board and a search that may be incomplete say so", async ({ stage, relay, links }) => {
  await relay.import(links.edit, [text(0, 0, "Optics")]);
  // How Facts ends: no other relays, `reconciled`, and no trouble.
  const [current, behind] = ["90c3c0", "90c2c0"].map((hex) => Buffer.from(hex, "hex"));
  const a = await stage.visit("about:blank");
  let catchUp;
  await a.page.routeWebSocket(/\/ws$/, (socket) => {
    socket.connectToServer().onMessage((frame) => {
      const found = frame.indexOf(current);
      if (found >= 0 && !catchUp) {
        catchUp = () => socket.close();
        behind.copy(frame, found);
      }
      socket.send(frame);
    });
  });
  await a.page.goto(links.view);
  const note = a.page.getByText("This board may be missing changes.");
  await note.waitFor();
  await a.keys("/");
  await a.page.keyboard.type("optics");
  await a.page.getByText("1 result so far. The relay may be missing changes").waitFor();

  catchUp();
  await a.page.getByText("1 result", { exact: true }).waitFor();
  await note.waitFor({ state: "hidden" });
});
