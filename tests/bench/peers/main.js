// main.js PEER TASK. Everything that needs a peer's own libraries: its server, the messages that its
// writers send, and what its readers make of theirs. A task reads JSON and prints a line of JSON.
// A stroke is a flat list: x, y, x, y...

import { once } from "node:events";
import { readFileSync } from "node:fs";
import * as http from "node:http";
import * as https from "node:https";
import { json } from "node:stream/consumers";
import { WebSocket, WebSocketServer } from "ws";

const [name, task] = process.argv.slice(2);
const peer = await import(`./${name}.js`);
const base64 = (message) => Buffer.from(message).toString("base64");

function* strokesIn(file, pointsEach) {
  const bytes = readFileSync(file);
  const numbers = new Float32Array(bytes.buffer, bytes.byteOffset, bytes.length / 4);
  for (let at = 0; at < numbers.length; at += 2 * pointsEach) {
    yield Array.from(numbers.subarray(at, at + 2 * pointsEach));
  }
}

const tasks = {
  async serve({ file, pointsEach, tls }) {
    const accept = peer.room(file ? strokesIn(file, pointsEach) : []);
    // What loading left behind is not counted against the peer.
    globalThis.gc();
    const server = tls
      ? https.createServer({ cert: readFileSync(tls.chain), key: readFileSync(tls.key) })
      : http.createServer();
    new WebSocketServer({ server }).on("connection", accept);
    await once(server.listen(0, "127.0.0.1"), "listening");
    return { port: server.address().port, greeting: base64(peer.greeting) };
  },

  /** For each writer, one message for each tick. */
  write({ writers, pointsPerTick }) {
    return writers.map((strokes, writer) => {
      const pen = peer.pen(writer);
      return strokes.flatMap((stroke, number) => {
        const messages = [];
        for (let end = 2 * pointsPerTick; end <= stroke.length; end += 2 * pointsPerTick) {
          const complete = end === stroke.length;
          messages.push(base64(pen(`${writer}-${number}`, stroke.slice(0, end), complete)));
        }
        return messages;
      });
    });
  },

  /** For each recording, the points that each of its messages added to a stroke, or finished. */
  read(recordings) {
    return recordings.map((messages) => {
      const [reader, known, sightings] = [peer.reader(), new Map(), []];
      messages.forEach((bytes, message) => {
        for (const id of reader.take(Buffer.from(bytes, "base64"))) {
          const [all, finished] = [reader.stroke(id), reader.isFinished(id)];
          const from = finished ? 0 : (known.get(id) ?? 0);
          const [writer, stroke] = id.split("-").map(Number);
          const points = [];
          for (let at = from; at < all.length; at += 2) points.push([all[at], all[at + 1]]);
          known.set(id, all.length);
          sightings.push({ message, writer, stroke, first: from / 2, points, finished });
        }
      });
      return sightings;
    });
  },

  /** Opens the board, and stops the clock when the strokes that start in `screen` are decoded. */
  async open({ port, screen: [left, top, right, bottom] }) {
    const started = performance.now();
    const socket = new WebSocket(`ws://127.0.0.1:${port}/board`, { maxPayload: 0 });
    const reader = peer.reader();
    let bytes = 0;
    socket.on("open", () => socket.send(peer.greeting));
    const ids = await new Promise((resolve, reject) => {
      socket.on("error", reject).on("message", (message) => {
        bytes += message.length;
        const ids = reader.take(message);
        if (ids.length > 0) resolve(ids);
      });
    });
    const inView = ([x, y]) => left <= x && x < right && top <= y && y < bottom;
    const strokes = ids.filter((id) => inView(reader.start(id))).map(reader.stroke);
    const ms = performance.now() - started;
    socket.terminate();
    return { bytes, ms, strokes };
  },
};

console.log(JSON.stringify(await tasks[task](await json(process.stdin))));
