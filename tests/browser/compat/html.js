// The features that markup uses.

import { parse } from "parse5";
import { known } from "./data.js";

const SVG = "http://www.w3.org/2000/svg";

function pathsOf(node) {
  const language = node.namespaceURI === SVG ? "svg" : "html";
  const element = `${language}.elements.${node.tagName}`;
  const attributes = (node.attrs ?? []).flatMap(({ name, value }) => [
    `${element}.${name}`,
    `${element}.${name}_${value}`,
    `${element}.${name}.${value}`,
    `${language}.global_attributes.${name}`,
    `${language}.global_attributes.${name}.${value}`,
  ]);
  const children = (node.content ?? node).childNodes ?? [];
  return [...known(element, ...attributes), ...children.flatMap(pathsOf)];
}

export function usesInHtml(html) {
  return pathsOf(parse(html)).map((path) => ({ path }));
}
