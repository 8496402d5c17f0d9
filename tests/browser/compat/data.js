// What MDN's compatibility data says of a feature, which is named by its path in that data.

import { createRequire } from "node:module";

export const DATA = createRequire(import.meta.url)("@mdn/browser-compat-data");

/** The oldest of each browser that the page supports. docs/browsers.md states the same. */
export const BROWSERS = {
  safari: "15.4",
  safari_ios: "15.4",
  chrome: "108",
  chrome_android: "108",
  edge: "108",
  firefox: "121",
  firefox_android: "121",
};

export function entry(path) {
  return path.split(".").reduce((within, name) => {
    return within && Object.hasOwn(within, name) ? within[name] : undefined;
  }, DATA);
}

/** Those of these paths that the data knows. */
export function known(...paths) {
  return paths.filter((path) => entry(path)?.__compat);
}

function isAtMost(version, limit) {
  if (typeof version !== "string" || version === "preview") return false;
  return version.replace("≤", "").localeCompare(limit, "en", { numeric: true }) <= 0;
}

/** The browsers that lack a feature. With `prefix`, having it under that prefix is enough. */
export function lacking(path, prefix) {
  const { support } = entry(path).__compat;
  const has = (browser) =>
    [support[browser] ?? []].flat().some((statement) => {
      const isPlain = !statement.flags && !statement.alternative_name;
      return (
        isPlain &&
        [undefined, prefix].includes(statement.prefix) &&
        isAtMost(statement.version_added, BROWSERS[browser]) &&
        !isAtMost(statement.version_removed, BROWSERS[browser])
      );
    });
  return Object.keys(BROWSERS).filter((browser) => !has(browser));
}
