// Real WebKit. Playwright drives only its own build, so this speaks WebDriver to the system's, and
// offers as much of Playwright's page as a `Person` needs.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { freePort } from "./ports.js";
import { findProgram } from "./programs.js";
import { PATIENCE, until } from "./wait.js";

const DRIVER = findProgram("WEBKIT_DRIVER", "WebKitWebDriver");
const XVFB = findProgram("XVFB", "Xvfb");
export const WEBKIT = DRIVER && XVFB;

const KEYS = {
  Backspace: "\uE003",
  Enter: "\uE006",
  Shift: "\uE008",
  Control: "\uE009",
  Escape: "\uE00C",
  ArrowRight: "\uE014",
};

export class WebKit {
  #home = mkdtempSync(join(tmpdir(), "quadboard-webkit-"));
  #processes = [];
  #address;
  #earlierErrors = [];

  /** Call `close` even if this fails. */
  async start() {
    const screen = ["-displayfd", "1", "-screen", "0", "1400x900x24", "-nolisten", "tcp"];
    const [display] = await once(this.#spawn(XVFB, screen).stdout, "data");
    const port = await freePort();
    this.#spawn(DRIVER, [`--port=${port}`, "--host=127.0.0.1"], {
      PATH: process.env.PATH,
      HOME: this.#home,
      DISPLAY: `:${String(display).trim()}`,
      NO_AT_BRIDGE: "1",
      WEBKIT_DISABLE_COMPOSITING_MODE: "1",
    }).stdout.resume();
    this.#address = `http://127.0.0.1:${port}`;
    await until("WebKit's driver listens", () => this.#send("GET", "/status").catch(() => false));
    const { sessionId } = await this.#send("POST", "/session", { capabilities: {} });
    this.#address += `/session/${sessionId}`;
    await this.#send("POST", "/window/rect", { width: 1280, height: 800 });
  }

  #spawn(program, args, env) {
    const child = spawn(program, args, { env, stdio: ["ignore", "pipe", "ignore"] });
    this.#processes.unshift(child);
    return child;
  }

  async #send(method, path, body) {
    const signal = AbortSignal.timeout(PATIENCE);
    const response = await fetch(this.#address + path, {
      method,
      body: JSON.stringify(body),
      signal,
    });
    const { value } = await response.json();
    if (!response.ok) throw new Error(`WebKit: ${path}: ${value.error}: ${value.message}`);
    return value;
  }

  async close() {
    if (this.#address?.includes("session")) await this.#send("DELETE", "").catch(() => {});
    for (const child of this.#processes) {
      if (child.kill()) await once(child, "exit");
    }
    rmSync(this.#home, { recursive: true, force: true, maxRetries: 5 });
  }

  setDefaultTimeout() {}

  /** WebDriver has no events, so errors are collected in the page. */
  on() {}

  async errors() {
    return [...this.#earlierErrors, ...(await this.evaluate(() => window.errors))];
  }

  /** WebKit can't be told where board.test is. */
  async goto(url) {
    await this.#send("POST", "/url", { url: url.replace("board.test", "127.0.0.1") });
    await this.#collectErrors();
  }

  async reload() {
    this.#earlierErrors.push(...(await this.evaluate(() => window.errors)));
    await this.#send("POST", "/refresh", {});
    await this.#collectErrors();
  }

  #collectErrors() {
    return this.evaluate(() => {
      window.errors = [];
      addEventListener("error", ({ message }) => errors.push(message));
      addEventListener("unhandledrejection", ({ reason }) => errors.push(String(reason)));
    });
  }

  evaluate(action, argument = null) {
    const script = `return (${action})(arguments[0])`;
    return this.#send("POST", "/execute/sync", { script, args: [argument] });
  }

  locator(selector) {
    const read = ([selector, name]) => document.querySelector(selector).getAttribute(name);
    return { getAttribute: (name) => this.evaluate(read, [selector, name]) };
  }

  async screenshot({ path }) {
    writeFileSync(path, await this.#send("GET", "/screenshot"), "base64");
  }

  #act(type, actions) {
    return this.#send("POST", "/actions", { actions: [{ type, id: type, actions }] });
  }

  mouse = {
    move: (x, y) => {
      return this.#act("pointer", [{ type: "pointerMove", x: Math.round(x), y: Math.round(y) }]);
    },
    down: () => this.#act("pointer", [{ type: "pointerDown", button: 0 }]),
    up: () => this.#act("pointer", [{ type: "pointerUp", button: 0 }]),
  };

  keyboard = {
    press: (chord) => {
      const keys = chord.split("+").map((key) => KEYS[key] ?? key);
      const all = (type) => keys.map((value) => ({ type, value }));
      return this.#act("key", [...all("keyDown"), ...all("keyUp").reverse()]);
    },
    type: async (words) => {
      for (const letter of words) await this.keyboard.press(letter);
    },
  };
}
