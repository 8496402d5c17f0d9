// Runs in the browser. Paints each element of a drawing alone, with Excalidraw's own renderer or from
// our SVG, and finds the box round its pixels. An element's index is its place
// among those that are not labels, which is also its group's place in the SVG.

import { exportToCanvas, getCommonBounds } from "/excalidraw.js";

const MARGIN = 60;
const CLEAR = { strokeColor: "transparent", backgroundColor: "transparent" };

/** The box [left, top, right, bottom] of what is painted, and the share of its middle that is. */
function measure(canvas, left, top) {
  const { width, height } = canvas;
  const pixels = new Uint32Array(
    canvas.getContext("2d").getImageData(0, 0, width, height).data.buffer,
  );
  const isPainted = (x, y) => pixels[y * width + x] >>> 24 > 16;
  let [x0, y0, x1, y1] = [width, height, -1, -1];
  for (let y = 0; y < height; y++) {
    for (let x = 0; x < width; x++) {
      if (!isPainted(x, y)) continue;
      [x0, y0, x1, y1] = [Math.min(x0, x), Math.min(y0, y), Math.max(x1, x), y];
    }
  }
  if (x1 < 0) return { box: null };
  let [painted, all] = [0, 0];
  for (let y = (3 * y0 + y1) >> 2; y <= (y0 + 3 * y1) >> 2; y++) {
    for (let x = (3 * x0 + x1) >> 2; x <= (x0 + 3 * x1) >> 2; x++, all++)
      painted += isPainted(x, y);
  }
  // An edge lies as far into its pixel as that pixel is opaque.
  const fullest = (start, step, count) =>
    Math.max(...Array.from({ length: count }, (_, at) => pixels[start + at * step] >>> 24)) / 255;
  const [column, row] = [(x) => fullest(x, width, height), (y) => fullest(y * width, 1, width)];
  const edges = [x0 + 1 - column(x0), y0 + 1 - row(y0), x1 + column(x1), y1 + row(y1)];
  return { box: edges.map((edge, side) => edge + (side % 2 ? top : left)), cover: painted / all };
}

function roomFor([left, top, right, bottom]) {
  const [x, y] = [Math.floor(left) - MARGIN, Math.floor(top) - MARGIN];
  return { x, y, width: Math.ceil(right) + MARGIN - x, height: Math.ceil(bottom) + MARGIN - y };
}

async function paintTheirs(elements, files) {
  const room = roomFor(getCommonBounds(elements.map((element) => ({ angle: 0, ...element }))));
  const unseenFrame = { id: "room", type: "rectangle", ...room, ...CLEAR };
  const canvas = await exportToCanvas({
    data: {
      elements: [unseenFrame, ...elements.map((element) => ({ ...element, frameId: null }))],
      appState: {
        exportBackground: false,
        frameRendering: { enabled: true, outline: true, name: false },
      },
      files,
    },
    config: { canvasBackgroundColor: false, padding: 0, scale: 1 },
  });
  return measure(canvas, room.x, room.y);
}

export async function theirs({ elements, files }) {
  const live = elements.filter((element) => !element.isDeleted);
  const isLabel = (text) => live.some((element) => element.id === text.containerId);
  const found = [];
  for (const [index, given] of live.filter((element) => !isLabel(element)).entries()) {
    const { type, text, fontSize, fillStyle, backgroundColor } = given;
    const label = live.find((other) => other.containerId === given.id);
    const boundElements = label ? [{ type: "text", id: label.id }] : [];
    const element = {
      ...given,
      type: type === "draw" ? "line" : type,
      index: null,
      containerId: null,
      boundElements,
    };
    const paint = (own, labels) =>
      paintTheirs(
        [{ ...element, ...own }, ...(label ? [{ ...label, index: null, ...labels }] : [])],
        files,
      );

    const whole = await paint({}, CLEAR);
    const isShape = ["rectangle", "ellipse", "diamond"].includes(type);
    const isHatched = isShape && /hach|hatch/.test(fillStyle) && backgroundColor !== "transparent";
    // Excalidraw's hatching spills over the outline here and there, and ours doesn't.
    const outline = isHatched ? await paint({ backgroundColor: "transparent" }, CLEAR) : whole;
    found.push({
      name: `${type} ${index}`,
      index,
      isHatched,
      text,
      fontSize,
      ...whole,
      box: outline.box ?? whole.box,
    });
    if (label) {
      const { text, fontSize } = label;
      found.push({
        name: `label of ${type} ${index}`,
        index,
        text,
        fontSize,
        ...(await paint(CLEAR, {})),
      });
    }
  }
  return found;
}

/** `svg` is an export whose top left is the board point `corner`. */
export async function ours(svg, corner) {
  document.body.innerHTML = svg;
  const root = document.querySelector("svg");
  const markup = (nodes) =>
    [...nodes].map((node) => new XMLSerializer().serializeToString(node)).join("");
  const [fonts, images] = ["style", "defs"].map((tag) => markup(root.querySelectorAll(tag)));
  const origin = root.getBoundingClientRect();

  async function paint(group, parts, shared) {
    const { left, top, right, bottom } = group.getBoundingClientRect();
    const { x, y, width, height } = roomFor([
      left - origin.x,
      top - origin.y,
      right - origin.x,
      bottom - origin.y,
    ]);
    const alone = `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}"
      viewBox="${x} ${y} ${width} ${height}" stroke-linecap="round" stroke-linejoin="round">
      ${shared}<g transform="${group.getAttribute("transform")}">${markup(parts)}</g></svg>`;
    const image = new Image();
    image.src = URL.createObjectURL(new Blob([alone], { type: "image/svg+xml" }));
    await image.decode();
    const canvas = new OffscreenCanvas(width, height);
    canvas.getContext("2d", { willReadFrequently: true }).drawImage(image, 0, 0);
    return measure(canvas, corner[0] + x, corner[1] + y);
  }

  const paintGroup = async (group) => {
    const [lines, words] = ["path, svg", "text"].map((tags) => group.querySelectorAll(tags));
    const shape =
      lines.length && (await paint(group, lines, group.querySelector("use") ? images : ""));
    const text = words.length && (await paint(group, words, fonts));
    return { shape: shape || null, text: text || null };
  };
  // Each decode waits for a frame, so many go together.
  const [groups, found] = [[...root.querySelectorAll("g")], []];
  while (groups.length) found.push(...(await Promise.all(groups.splice(0, 25).map(paintGroup))));
  return found;
}
