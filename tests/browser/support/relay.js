import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { TARGET } from "./built.js";
import { ROOT } from "./programs.js";
import { until } from "./wait.js";

const BINARY = resolve(ROOT, process.env.QUADBOARD ?? join(TARGET, "debug/quadboard"));

/** A developer's own settings must not point a test's relay at their data or their network. */
const ENVIRONMENT = {
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^QUADBOARD_/.test(name))),
  QUADBOARD_PAGE: join(ROOT, "dist"),
};

/** Runs a command of the real binary, and gives what it printed. */
export async function quadboard(...args) {
  return (await promisify(execFile)(BINARY, args, { env: ENVIRONMENT })).stdout;
}

/** The same link on a name that, unlike localhost, is not a secure context. */
export function onPort(link, port) {
  return link.replace(/^http:\/\/[^/]+/, `http://board.test:${port}`);
}

/** `quadboard serve` on loopback, with a data folder of its own. */
export class Relay {
  folder = mkdtempSync(join(tmpdir(), "quadboard-"));
  port = 0;
  log = "";
  #storage;
  #flags;
  #process;

  /** `data` names a folder that outlasts the relay. */
  static async start({ flags = [], port = 0, data, edge = false } = {}) {
    const relay = new Relay();
    relay.#flags = flags;
    relay.#storage = edge ? ["--edge"] : ["--data", data ?? join(relay.folder, "data")];
    relay.port = port;
    await relay.restart();
    return relay;
  }

  /** Starts again on the same port and data. */
  async restart() {
    const place = ["--listen", `127.0.0.1:${this.port}`, ...this.#storage];
    const child = spawn(BINARY, ["serve", ...place, ...this.#flags], { env: ENVIRONMENT });
    this.#process = child;
    let printed = "";
    child.stdout.on("data", (text) => (printed += text));
    child.stderr.on("data", (text) => (this.log += text));
    await until("the relay listens", () => {
      if (child.exitCode !== null) throw new Error(`the relay stopped:\n${this.log}`);
      return printed.includes("\n");
    });
    this.port ||= Number(printed.match(/127\.0\.0\.1:(\d+)/)[1]);
  }

  async kill() {
    const child = this.#process;
    if (child.exitCode === null && child.signalCode === null) {
      child.kill("SIGKILL");
      await once(child, "exit");
    }
  }

  async close() {
    await this.kill();
    rmSync(this.folder, { recursive: true, force: true });
  }

  /** For commands, which resolve no test names. */
  get base() {
    return `http://127.0.0.1:${this.port}`;
  }

  /** For browsers. */
  get home() {
    return `http://board.test:${this.port}/`;
  }

  /** The owner, edit and view links of a new board. */
  async newBoard(title = "Test board") {
    return this.#links(await quadboard("new", this.base, "--title", title, "--json"));
  }

  /** The same and a `tour` link for a generated board, whose bots draw until `close` is called on the result. */
  async startDemo(strokes, artists) {
    const flags = ["--strokes", String(strokes), "--artists", String(artists), "--json"];
    const stdio = ["ignore", "pipe", "inherit"];
    const bots = spawn(BINARY, ["demo", this.base, ...flags], { env: ENVIRONMENT, stdio });
    let printed = "";
    for await (const text of bots.stdout.iterator({ destroyOnReturn: false })) {
      printed += text;
      if (printed.includes("}")) break;
    }
    return { ...this.#links(printed), close: () => bots.kill() };
  }

  #links(json) {
    const links = Object.entries(JSON.parse(json));
    return Object.fromEntries(links.map(([role, link]) => [role, onPort(link, this.port)]));
  }

  /** Adds Excalidraw elements, or a file of them, to a board. */
  async import(link, source) {
    let file = source;
    if (Array.isArray(source)) {
      file = join(this.folder, "import.excalidraw");
      writeFileSync(file, JSON.stringify({ type: "excalidraw", version: 2, elements: source }));
    }
    await quadboard("import", this.#direct(link), file);
  }

  /** What this relay holds of a board, as Excalidraw elements. */
  async elements(link) {
    const file = join(this.folder, "export.excalidraw");
    rmSync(file, { force: true });
    await quadboard("export", this.#direct(link), "-o", file);
    return JSON.parse(readFileSync(file, "utf8")).elements;
  }

  async status() {
    return JSON.parse(await quadboard("status", this.base, "--json"));
  }

  #direct(link) {
    return link.replace(/^http:\/\/[^/]+/, this.base);
  }
}
