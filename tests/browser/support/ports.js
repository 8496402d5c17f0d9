import { randomInt } from "node:crypto";
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { createServer } from "node:net";

/** Below those that the system hands out, which any connection could take at any moment. */
const RANGE = [20_000, 32_000];
const tried = new Set();

async function isFree(port) {
  const sockets = [
    createServer().listen(port, "127.0.0.1"),
    createSocket("udp4").bind(port, "127.0.0.1"),
  ];
  const attempts = await Promise.allSettled(sockets.map((socket) => once(socket, "listening")));
  await Promise.all(sockets.map((socket) => new Promise((closed) => socket.close(closed))));
  return attempts.every(({ status }) => status === "fulfilled");
}

/** For a program that must be told its port. A backbone takes it for both TCP and UDP. */
export async function freePort() {
  for (let attempt = 0; attempt < 100; attempt += 1) {
    const port = randomInt(...RANGE);
    if (tried.has(port)) continue;
    tried.add(port);
    if (await isFree(port)) return port;
  }
  throw new Error(`found no free port on loopback from ${RANGE.join(" to ")}`);
}
