import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { cssFor, usesInCss } from "./compat/css.js";
import { BROWSERS, lacking } from "./compat/data.js";
import { usesInHtml } from "./compat/html.js";
import { OPTIONAL } from "./compat/optional.js";
import { usesInScript, usesInWasm } from "./compat/script.js";
import { built, namedWasm } from "./support/built.js";
import { ROOT } from "./support/programs.js";

/** The features among these that some supported browser lacks, each with those browsers. */
function missing(uses) {
  const needed = uses.filter(({ path }) => !(path in OPTIONAL));
  const lacks = needed.map(({ path, prefix }) => [path, lacking(path, prefix).join(" ")]);
  return Object.fromEntries(lacks.filter(([, browsers]) => browsers));
}

const PARTS = {
  "page.css": () => usesInCss(built("page.css")),
  "index.html": () => usesInHtml(built("index.html")),
  "glimpse.js": () => usesInScript(built("glimpse.js")),
  "start.js": () => usesInScript(built("start.js")),
  "web.js": () => usesInScript(built("web.js")),
  "web_bg.wasm": () => usesInWasm(namedWasm()),
};

for (const [name, read] of Object.entries(PARTS)) {
  test(`every supported browser has what ${name} uses`, () => {
    const uses = read();
    assert.ok(uses.length > 4, "the check found next to nothing");
    assert.deepEqual(missing(uses), {}, "do without, or see docs/browsers.md");
  });
}

/** A module with nothing in it but these custom sections. */
function moduleWith(sections) {
  const sized = (text) => String.fromCharCode(text.length) + text;
  const parts = Object.entries(sections).map(([name, text]) => `\0${sized(sized(name) + text)}`);
  return Buffer.from(`\0asm\x01\0\0\0${parts.join("")}`, "latin1");
}

test("the check finds planted features", () => {
  const wasm = (features, name) => usesInWasm(moduleWith({ target_features: features, name }));
  const reset = "web_sys::CanvasRenderingContext2d::reset::__wbg_reset_0a";
  for (const [path, uses] of [
    ["css.types.color.light-dark", usesInCss(":root { --a: light-dark(red, blue) }")],
    ["css.selectors.popover-open", usesInCss("a:has(:popover-open) { top: 0 }")],
    ["css.selectors.nesting", usesInCss("a { top: 0; b { top: 0 } }")],
    ["css.selectors.nesting", usesInCss("a { top: 0; .b:hover { top: 0 } }")],
    ["css.selectors.nesting", usesInCss("a { & b { top: 0 } }")],
    ["css.at-rules.media.range_syntax", usesInCss("@media (width <= 1px) { a { top: 0 } }")],
    ["css.properties.overflow.clip", usesInCss("a { overflow: clip }")],
    ["css.properties.content.alt_text", usesInCss('a { content: "a" / "" }')],
    ["css.properties.user-select", usesInCss("a { user-select: none }")],
    ["css.properties.overflow.clip", usesInCss("@supports (top: 0) { a { overflow: clip } }")],
    ["html.global_attributes.popover", usesInHtml("<template><p popover></p></template>")],
    ["api.HTMLElement.showPopover", usesInScript("menu.showPopover()")],
    ["api.AbortSignal.timeout_static", usesInScript("AbortSignal.timeout(1)")],
    ["api.OffscreenCanvas", usesInScript("new OffscreenCanvas(1, 1)")],
    ["webassembly.fixed-width-SIMD", wasm("\x01+\x07simd128", "")],
    ["api.CanvasRenderingContext2D.reset", wasm("\x01+\x08sign-ext", reset)],
  ]) {
    assert.match(missing(uses)[path] ?? "", /safari_ios/, path);
  }
  assert.throws(() => usesInScript("class A { static {} }"), SyntaxError);
});

test("a feature is free to use where @supports asks for it, and is dropped where it is absent", () => {
  const tested = "@supports (overflow: clip) { a { overflow: clip } }";
  assert.deepEqual(missing(usesInCss(tested)), {});
  const old = cssFor("safari_ios", `${tested} b { top: 0; color: light-dark(red, blue) }`);
  assert.match(old, /^b\{top:0;?\}$/);
});

test("the docs and the notice name the browsers that are checked", () => {
  const { safari, chrome, firefox } = BROWSERS;
  for (const file of ["docs/browsers.md", "dist/index.html"]) {
    const words = readFileSync(join(ROOT, file), "utf8");
    for (const version of [safari, chrome, firefox]) assert.ok(words.includes(` ${version}`), file);
  }
});
