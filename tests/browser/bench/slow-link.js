// A link of some speed and delay between a browser and a server on loopback. Its connections share
// it evenly, and each spends a round trip on its handshake. It has no loss and no slow start.

import { once } from "node:events";
import { connect, createServer } from "node:net";

const PACKET_BYTES = 1460;

export async function slowLink(stage, port, { megabits, roundTripMs }) {
  const bytesPerMs = megabits * 125;
  /** What waits to go to each of the browser's sockets, in the order of their turns. */
  const queues = new Map();
  const sockets = new Set();
  let freeAt = 0;

  function carry() {
    const now = performance.now();
    if (queues.size === 0) freeAt = now;
    for (const [near, waiting] of queues) {
      if (freeAt > now) return;
      const [packet, rest] = [waiting.subarray(0, PACKET_BYTES), waiting.subarray(PACKET_BYTES)];
      freeAt += packet.length / bytesPerMs;
      queues.delete(near);
      if (rest.length > 0) queues.set(near, rest);
      setTimeout(() => near.write(packet), roundTripMs / 2);
    }
  }

  const server = createServer({ noDelay: true }, (near) => {
    const far = connect({ port, host: "127.0.0.1", noDelay: true });
    const greetedAt = performance.now() + roundTripMs;
    let sent = Promise.resolve();
    near.on("data", (bytes) => {
      const wait = Math.max(0, greetedAt - performance.now()) + roundTripMs / 2;
      const due = new Promise((done) => setTimeout(done, wait));
      sent = Promise.all([sent, due]).then(() => far.write(bytes));
    });
    far.on("data", (bytes) => {
      if (queues.size === 0) freeAt = Math.max(freeAt, performance.now());
      queues.set(near, Buffer.concat([queues.get(near) ?? Buffer.alloc(0), bytes]));
    });
    near.on("close", () => far.destroy() && queues.delete(near));
    for (const socket of [near, far]) sockets.add(socket.on("error", () => {}));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const timer = setInterval(carry, 2);
  stage.own({
    close() {
      clearInterval(timer);
      for (const socket of sockets) socket.destroy();
      server.close();
    },
  });
  return server.address().port;
}
