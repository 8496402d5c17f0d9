// The features that scripts and the wasm module use.

import { parse } from "acorn";
import { full } from "acorn-walk";
import { DATA, entry, known, lacking } from "./data.js";

/** Safari 15.4 has all of this edition's syntax, which is not true of the next. */
const EDITION = 2021;

/** LLVM's names for what a module may use, and the compatibility data's. */
const WASM_FEATURES = {
  "bulk-memory": "bulk-memory-operations",
  "bulk-memory-opt": "bulk-memory-operations",
  "call-indirect-overlong": "reference-types",
  "extended-const": "extended-constant-expressions",
  multivalue: "multi-value",
  "mutable-globals": "api.Global",
  "nontrapping-fptoint": "non-trapping-float-to-int-conversions",
  "reference-types": "reference-types",
  "sign-ext": "sign-extension-operations",
  simd128: "fixed-width-SIMD",
  "tail-call": "tail-calls",
};

/** The path of each interface, by its name in lower case, since Rust spells them differently. */
const INTERFACES = new Map([
  ...Object.keys(DATA.api).map((name) => [name.toLowerCase(), `api.${name}`]),
  ...Object.keys(DATA.javascript.builtins).map((name) => [
    name.toLowerCase(),
    `javascript.builtins.${name}`,
  ]),
  ["webassembly", "webassembly.api"],
]);

function globalNamed(name) {
  return known(`api.${name}`, `javascript.builtins.${name}`, `api.Window.${name}`).slice(0, 1);
}

function memberOf(type, name) {
  const owner = INTERFACES.get(type.toLowerCase());
  return known(`${owner}.${name}_static`, `${owner}.${name}`).slice(0, 1);
}

/** Where the type is unknown, a member counts as there if any interface has one of its name. */
function memberOfAny(name) {
  const paths = known(...["api", ...INTERFACES.values()].map((owner) => `${owner}.${name}`));
  const isCurrent = (path) => !entry(path).__compat.status?.deprecated;
  return paths
    .filter(isCurrent)
    .sort((a, b) => lacking(a).length - lacking(b).length)
    .slice(0, 1);
}

/** Throws on syntax that is too new. */
export function usesInScript(source) {
  const paths = new Set();
  const members = new Set();
  full(parse(source, { ecmaVersion: EDITION, sourceType: "module" }), (node) => {
    if (node.type === "Identifier") {
      for (const path of globalNamed(node.name)) paths.add(path);
    } else if (node.type === "MemberExpression" && !node.computed) {
      const isGlobal = /^[A-Z]|^console$/.test(node.object.name ?? "");
      const [exact] = isGlobal ? memberOf(node.object.name, node.property.name) : [];
      if (exact) paths.add(exact);
      else members.add(node.property.name);
    } else if (node.regex && /\(\?<[=!]/.test(node.regex.pattern)) {
      paths.add("javascript.regular_expressions.lookbehind_assertion");
    }
  });
  return [...paths, ...[...members].flatMap(memberOfAny)].map((path) => ({ path }));
}

function section(module, name) {
  const [bytes] = WebAssembly.Module.customSections(module, name);
  if (!bytes) throw new Error(`the module has no "${name}" section: build it with make page`);
  return Buffer.from(bytes).toString("latin1");
}

/**
 * The instructions that a debug module was compiled for, and the members that it imports. Unlike
 * the glue, its names say which interface each belongs to.
 */
export function usesInWasm(bytes) {
  const module = new WebAssembly.Module(bytes);
  const instructions = section(module, "target_features")
    .match(/(?<=\+.)[\w-]+/gs)
    .map((name) => {
      if (!WASM_FEATURES[name]) throw new Error(`add ${name} to WASM_FEATURES`);
      return `webassembly.${WASM_FEATURES[name]}`;
    });
  const imports = section(module, "name").matchAll(
    /::(\w+)(?:<[\w,]+>)?::\w+::__wbg_(?:set_|get_)?([a-zA-Z0-9]+)_/g,
  );
  const members = [...imports].flatMap(([, type, name]) => memberOf(type, name));
  return [...instructions, ...members].map((path) => ({ path }));
}
