import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { freePort } from "./ports.js";
import { quadboard } from "./relay.js";
import { until } from "./wait.js";

/** Relays with these names, joined in one ring by unicast on loopback. */
export async function startCluster(stage, names, options = {}) {
  const { host = "board.test", edges = [], flagsOf = {} } = options;
  const folder = mkdtempSync(join(tmpdir(), "quadboard-"));
  stage.own({ close: () => rmSync(folder, { recursive: true }) });
  const key = join(folder, "cluster.key");
  await quadboard("keygen", key);

  // Relays must know each other's addresses before any starts.
  const ports = await Promise.all(names.map(() => Promise.all([freePort(), freePort()])));
  const relays = [];
  for (const [index, [port, backbone]] of ports.entries()) {
    const peers = ports.filter((other) => other[1] !== backbone);
    const flags = [
      ["--name", names[index], "--public-url", `http://${host}:${port}`],
      ["--cluster-key", key, "--backbone", `127.0.0.1:${backbone}`, "--no-multicast"],
      flagsOf[names[index]] ?? [],
      ...peers.map((peer) => ["--peer", `127.0.0.1:${peer[1]}`]),
    ];
    relays.push(
      await stage.startRelay({ flags: flags.flat(), port, edge: edges.includes(names[index]) }),
    );
  }
  await until("the relays form a ring", async () => {
    const states = await Promise.all(relays.map((relay) => relay.status()));
    return states.every((state) => state.ring.members.length === names.length);
  });
  return relays;
}
