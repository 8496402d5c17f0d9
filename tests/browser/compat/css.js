// The features that a style sheet uses.

import { generate, parse, walk } from "css-tree";
import { known, lacking } from "./data.js";

const UNITS = [
  [/^cq/, "container_query_length_units"],
  [/^dv/, "viewport_percentage_units_dynamic"],
  [/^lv/, "viewport_percentage_units_large"],
  [/^sv/, "viewport_percentage_units_small"],
];
const FUNCTIONS = ["", "color.", "gradient.", "image.", "basic-shape.", "easing-function."];

/** The paths that one node of the syntax tree stands for. */
function featuresOf(node, { declaration, rule }) {
  const property = declaration && `css.properties.${declaration.property}`;
  switch (node.type) {
    case "Atrule":
      return known(`css.at-rules.${node.name}`, ...(rule ? ["css.selectors.nesting"] : []));
    case "Rule":
      return rule ? ["css.selectors.nesting"] : [];
    case "NestingSelector":
      return ["css.selectors.nesting"];
    case "Raw":
      // The parser gives up on a nested rule that doesn't start with "&".
      return node.value.includes("{") ? ["css.selectors.nesting"] : [];
    case "FeatureRange":
      return ["css.at-rules.media.range_syntax"];
    case "Feature":
      return known(`css.at-rules.media.${node.name.replace(/^(min|max)-/, "")}`);
    case "PseudoClassSelector":
    case "PseudoElementSelector":
      return known(`css.selectors.${node.name}`);
    case "Declaration":
      return known(`css.properties.${node.property}`);
    case "Identifier":
      return property ? known(`${property}.${node.name}`) : [];
    case "Operator":
      return declaration?.property === "content" && node.value.trim() === "/"
        ? [`${property}.alt_text`]
        : [];
    case "Function":
      return known(...FUNCTIONS.map((kind) => `css.types.${kind}${node.name}`));
    case "Dimension": {
      const name = UNITS.find(([pattern]) => pattern.test(node.unit))?.[1] ?? node.unit;
      return known(`css.types.length.${name}`);
    }
    default:
      return [];
  }
}

/**
 * Each use of a feature, as `{ path, prefix, drop }`. `drop` takes out of `sheet` what a browser
 * without the feature would ignore. Whatever `@supports` asks about is free to use inside it.
 */
function usesIn(sheet) {
  const [uses, ancestors] = [[], []];
  const nearest = (...types) => ancestors.findLast(({ node }) => types.includes(node.type));
  walk(sheet, {
    enter(node) {
      const [declaration, rule] = [nearest("Declaration")?.node, nearest("Rule")?.node];
      ancestors.push({ node, asked: new Set() });
      const ignored = nearest("Declaration", "Rule", "Atrule");
      const isQuestion = nearest("AtrulePrelude") && nearest("Atrule").node.name === "supports";
      const property = nearest("Declaration")?.node.property;
      const hasTwin = rule?.block.children.some((it) => it.property === `-webkit-${property}`);
      for (const path of featuresOf(node, { declaration, rule })) {
        const { node: holder, asked } = isQuestion ? nearest("Atrule") : ignored;
        const drop = () => Object.assign(holder, { type: "Raw", value: "" });
        if (isQuestion) asked.add(path);
        const isTested = ancestors.some((ancestor) => ancestor.asked.has(path));
        uses.push({ path, prefix: hasTwin ? "-webkit-" : undefined, isTested, drop });
      }
    },
    leave: () => void ancestors.pop(),
  });
  return uses;
}

const read = (css) => parse(css, { parseCustomProperty: true });

export function usesInCss(css) {
  return usesIn(read(css)).filter((use) => !use.isTested);
}

/** The sheet as `browser` understands it. */
export function cssFor(browser, css) {
  const sheet = read(css);
  for (const { path, prefix, drop } of usesIn(sheet)) {
    if (lacking(path, prefix).includes(browser)) drop();
  }
  return generate(sheet);
}
