// Takes out of Chromium what the compatibility data says that iOS 15.4 lacks.

import { cssFor } from "./css.js";
import { DATA, known, lacking } from "./data.js";

export const OLD_SAFARI =
  "Mozilla/5.0 (iPad; CPU OS 15_4 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) " +
  "Version/15.4 Mobile/15E148 Safari/604.1";

/** The names in one part of the data that iOS 15.4 lacks. */
function absentIn(path, features) {
  const isAbsent = (name) =>
    known(`${path}.${name}`).some((it) => lacking(it).includes("safari_ios"));
  return Object.keys(features).filter(isAbsent);
}

/** Runs in the page, before its scripts. */
function remove({ members, globals, selectors }) {
  for (const [type, names] of members) {
    const owner = type === "Window" ? window : window[type];
    for (const name of names) {
      if (name.endsWith("_static")) delete owner?.[name.replace("_static", "")];
      else delete (owner?.prototype ?? owner)?.[name];
    }
  }
  for (const name of globals) delete window[name];
  const unknown = new RegExp(`:(${selectors.join("|")})(?![\\w-])`);
  for (const { prototype } of [Element, Document]) {
    for (const name of ["matches", "closest", "querySelector", "querySelectorAll"]) {
      const real = prototype[name];
      if (!real) continue;
      prototype[name] = function (selector) {
        if (unknown.test(selector)) throw new DOMException(selector, "SyntaxError");
        return real.call(this, selector);
      };
    }
  }
}

/** Call it before the page is loaded. */
export async function imitateOldSafari(page) {
  const parts = [
    ["api", DATA.api],
    ["javascript.builtins", DATA.javascript.builtins],
  ];
  await page.addInitScript(remove, {
    globals: parts.flatMap(([path, types]) => absentIn(path, types)),
    members: parts.flatMap(([path, types]) =>
      Object.entries(types).map(([type, all]) => [type, absentIn(`${path}.${type}`, all)]),
    ),
    selectors: absentIn("css.selectors", DATA.css.selectors),
  });
  await rewriteStyles(page, (css) => cssFor("safari_ios", css));
}

export function rewriteStyles(page, rewrite) {
  return page.route("**/page.css", async (route) => {
    const url = route.request().url().replace("board.test", "127.0.0.1");
    const response = await route.fetch({ url });
    await route.fulfill({ response, body: rewrite(await response.text()) });
  });
}
