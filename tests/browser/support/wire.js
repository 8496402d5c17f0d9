import { once } from "node:events";
import { connect, createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";

/** Stands between a browser and a relay on loopback, to count bytes and to slow or break the link. */
export class Wire {
  /** Bytes that have gone towards the browser, over HTTP and WebSocket alike. */
  received = 0;
  /** Milliseconds for which everything is held back, in each direction. It may be set at any time. */
  delay = 0;
  /** The same bytes, by the path of the request that they answer. */
  #byPath = new Map();
  #pipes = new Set();
  #state = "up";
  #server;

  static async start(relayPort) {
    const wire = new Wire();
    wire.#server = createServer({ noDelay: true }, (near) => wire.#accept(near, relayPort));
    await once(wire.#server.listen(0, "127.0.0.1"), "listening");
    wire.port = wire.#server.address().port;
    return wire;
  }

  #accept(near, port) {
    if (this.#state === "cut") return near.destroy();
    const far = connect({ port, host: "127.0.0.1", noDelay: true });
    const pipe = { near, far, stalled: this.#state === "stalled" };
    this.#pipes.add(pipe);
    const [up, down] = [this.#lane(), this.#lane()];
    let path = "";
    near.on("data", (bytes) => {
      path = bytes.toString("latin1", 0, 2000).match(/^[A-Z]+ (\/[^ ?]*)\S* HTTP/)?.[1] ?? path;
      if (this.#state === "no sockets" && /^upgrade: websocket/im.test(bytes)) near.destroy();
      else if (!pipe.stalled) up(() => far.write(bytes));
    });
    far.on("data", (bytes) => {
      if (pipe.stalled) return;
      this.received += bytes.length;
      this.#byPath.set(path, (this.#byPath.get(path) ?? 0) + bytes.length);
      down(() => near.write(bytes));
    });
    far.on("close", () => pipe.stalled || down(() => near.end())).on("error", () => {});
    near.on("close", () => up(() => far.destroy())).on("error", () => {});
  }

  /** The bytes, headers and all, that have answered requests whose path matches. */
  receivedFor(pattern) {
    const matching = [...this.#byPath].filter(([path]) => pattern.test(path));
    return matching.reduce((sum, [, bytes]) => sum + bytes, 0);
  }

  /** Gives a function that does things after the delay, in their order even if that changes. */
  #lane() {
    let waiting = 0;
    let last = Promise.resolve();
    return (act) => {
      if (this.delay === 0 && waiting === 0) return act();
      waiting += 1;
      last = Promise.all([last, sleep(this.delay)]).then(() => {
        waiting -= 1;
        act();
      });
    };
  }

  /** Closes every connection and refuses new ones. */
  cut() {
    this.#become("cut");
  }

  /** As `cut`, but the page itself still loads. */
  cutSockets() {
    this.#become("no sockets");
  }

  /** Swallows everything and closes nothing, as when a phone leaves its Wi-Fi. */
  stall() {
    this.#state = "stalled";
    for (const pipe of this.#pipes) pipe.stalled = true;
  }

  /** Lets new connections through. Stalled ones stay dead. */
  mend() {
    this.#state = "up";
  }

  #become(state) {
    this.#state = state;
    for (const { near } of this.#pipes) near.destroy();
    this.#pipes.clear();
  }

  close() {
    this.cut();
    this.#server.close();
  }
}
