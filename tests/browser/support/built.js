// The page that the tests drive, which is a debug build after `make page`.

import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { ROOT } from "./programs.js";

export const TARGET = resolve(ROOT, process.env.CARGO_TARGET_DIR ?? "target");

export const built = (name, encoding = "utf8") => readFileSync(join(ROOT, "dist", name), encoding);

/** Optimising takes the names out. */
export function isOptimised() {
  const module = new WebAssembly.Module(built("web_bg.wasm", null));
  return WebAssembly.Module.customSections(module, "name").length === 0;
}

/** The page's wasm while it still had its names. */
export function namedWasm() {
  if (!isOptimised()) return built("web_bg.wasm", null);
  return readFileSync(join(TARGET, "wasm-bindgen/release/web_bg.wasm"));
}
