// A sheet with every kind of object, picture format and script, each in a square of its own.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { element, stroke, text } from "./elements.js";
import { ROOT } from "./programs.js";

export const SQUARE = { width: 200, height: 120 };
export const COLUMNS = 7;

const SCRIPTS = {
  latin: "Größe naïve",
  greek: "Av = λv → ∑",
  cyrillic: "Урок физики",
  arabic: "درس (١) جديد",
  hebrew: "שיעור 12 חדש",
  devanagari: "विद्यार्थी कक्षा",
  bengali: "শিক্ষার্থী পাঠ",
  gujarati: "વિદ્યાર્થી પાઠ",
  tamil: "கணிதப் பாடம்",
  telugu: "విద్యార్థి పాఠం",
  kannada: "ವಿದ್ಯಾರ್ಥಿ ಪಾಠ",
  sinhala: "ශ්‍රී පාඩම",
  thai: "บทเรียนที่หนึ่ง",
  khmer: "មេរៀនថ្មី",
  amharic: "ትምህርት ቤት",
  chinese: "数学课程",
  japanese: "ひらがなカナ",
  korean: "수학 수업",
  emoji: "✅💡👩‍👩‍👧👍🏽",
};

const svg = (size, body) => `<svg xmlns="http://www.w3.org/2000/svg" ${size}>${body}</svg>`;
const fixture = (name) => readFileSync(join(ROOT, "drawing/tests/drawing/fixtures", name));

/** 24 bits a pixel: blue, with a yellow quarter. `rows` is what the header claims. */
function bitmap(side, rows) {
  const head = Buffer.alloc(40);
  for (const [index, value] of [40, side, rows, 1 + (24 << 16)].entries()) {
    head.writeUInt32LE(value, 4 * index);
  }
  const color = (_, at) =>
    at % side < side / 2 && at < (side * side) / 2 ? [60, 210, 255] : [190, 110, 25];
  return Buffer.concat([head, Buffer.from(Array.from({ length: side * side }, color).flat())]);
}

function bmp() {
  const [head, body] = [Buffer.from("BM\0\0\0\0\0\0\0\x006\0\0\0"), bitmap(64, 64)];
  head.writeUInt32LE(14 + body.length, 2);
  return Buffer.concat([head, body]);
}

function ico() {
  const head = Buffer.from("0000010001004040000001001800" + "0000000016000000", "hex");
  const body = Buffer.concat([bitmap(64, 128), Buffer.alloc((64 * 64) / 8)]);
  head.writeUInt32LE(body.length, 14);
  return Buffer.concat([head, body]);
}

/** Runs in a page: PNG files that only a canvas makes easily. */
export function drawPictures() {
  const drawn = (width, height, paint) => {
    const canvas = Object.assign(document.createElement("canvas"), { width, height });
    paint(canvas.getContext("2d"));
    return canvas.toDataURL().split(",")[1];
  };
  return {
    worksheet: drawn(280, 160, (context) => {
      context.fillStyle = "#fff";
      context.fillRect(0, 0, 280, 160);
      context.fillStyle = "#555";
      for (const y of [20, 60, 140]) context.fillRect(20, y, 240, 6);
    }),
    formula: drawn(280, 160, (context) => {
      context.font = "80px serif";
      context.fillText("x² + 1", 20, 110);
    }),
  };
}

/** The drawing, and what each square is called. One square is left for an AVIF to be dropped in. */
export function sheet(drawn) {
  const files = {};
  const picture = (content, rest, [x, y, width, height] = [30, 20, 140, 80]) => {
    const fileId = `file-${Object.keys(files).length}`;
    files[fileId] = { dataURL: `data:image/png;base64,${Buffer.from(content).toString("base64")}` };
    return element("image", x, y, width, height, { fileId, ...rest });
  };
  const shape = (type, rest) => element(type, 20, 15, 160, 90, { strokeWidth: 2, ...rest });
  const labelled = (box, words) => [
    box,
    text(0, 0, words, {
      containerId: box.id,
      width: 0,
      textAlign: "center",
      verticalAlign: "middle",
    }),
  ];
  const note = (backgroundColor) =>
    shape("rectangle", { backgroundColor, customData: { quadboard: "note" } });
  const wave = Array.from({ length: 40 }, (_, at) => [12 + 4.4 * at, 65 + 25 * Math.sin(at / 3)]);
  const zigzag = [0, 50, 110, 160].map((x, at) => [x, (at % 2) * 90]);
  const highlighter = {
    customData: { quadboard: "highlighter" },
    strokeColor: "#f08c00",
    opacity: 40,
  };
  const worksheet = Buffer.from(drawn.worksheet, "base64");
  const crop = { x: 8, y: 20, width: 24, height: 30, naturalWidth: 32, naturalHeight: 64 };
  const disc = '<circle cx="70" cy="40" r="30" fill="red"/><rect width="20" height="20"/>';
  const label = `<rect width="140" height="80" fill="#eef"/><foreignObject y="22" width="140" height="40">
    <div xmlns="http://www.w3.org/1999/xhtml" style="font-size: 24px; line-height: 1.5;
    font-family: 'DejaVu Sans'; text-align: center">Boil water</div></foreignObject>`;

  const squares = {
    pen: [stroke(wave, { strokeWidth: 1 })],
    highlighter: [text(30, 50, "marked words"), stroke(wave, { strokeWidth: 4, ...highlighter })],
    rectangle: [
      shape("rectangle", { backgroundColor: "#1971c2", fillStyle: "hachure", roughness: 1 }),
    ],
    ellipse: [shape("ellipse", { backgroundColor: "#b2f2bb", strokeStyle: "dashed", angle: 0.2 })],
    diamond: labelled(shape("diamond"), "Approved?"),
    line: [shape("line", { points: zigzag, roundness: { type: 2 }, strokeStyle: "dotted" })],
    arrow: labelled(
      shape("arrow", { points: [zigzag[0], zigzag[3]], endArrowhead: "triangle" }),
      "then",
    ),
    note: labelled(note("#ffec99"), "A note"),
    "dark note": labelled(note("#1a237e"), "A dark note"),
    frame: [element("frame", 20, 35, 160, 70, { name: "1. Start" })],
    embed: [shape("embeddable", { link: "https://example.org" })],
    fonts: [1, 2, 3].map((fontFamily) =>
      text(20, 30 * fontFamily - 15, "Type → 123", { fontFamily, width: 0 }),
    ),
    "ink on a picture": [
      picture(worksheet),
      stroke(wave),
      text(5, 25, "over the edge", { width: 0 }),
    ],
    "turned pictures": [
      picture(worksheet, { angle: 0.3 }),
      picture(bmp(), {}, [120, 50, 60, 60]),
      stroke(wave),
    ],
    "clear png": [picture(Buffer.from(drawn.formula, "base64"))],
    "turned png": [picture(fixture("located.png"))],
    jpeg: [picture(fixture("located.jpg"))],
    "cropped jpeg": [picture(fixture("located.jpg"), { crop, scale: [1, -1], opacity: 60 })],
    webp: [picture(fixture("located.webp"))],
    gif: [picture(fixture("located.gif"))],
    bmp: [picture(bmp())],
    ico: [picture(ico())],
    svg: [picture(svg('width="140" height="80"', disc), {}, [60, 10, 80, 100])],
    "svg with no size": [picture(svg('viewBox="0 0 140 80"', disc))],
    "svg with html": [picture(svg('width="140" height="80"', label))],
    avif: [],
  };
  for (const [name, words] of Object.entries(SCRIPTS)) {
    squares[name] = [text(8, 40, words, { fontSize: name === "tamil" ? 22 : 28, width: 0 })];
  }
  const elements = Object.values(squares).flatMap((square, index) => {
    const [x, y] = cornerOf(index);
    return square.map((it) => ({
      roughness: 0,
      fillStyle: "solid",
      ...it,
      x: it.x + x,
      y: it.y + y,
    }));
  });
  return {
    names: Object.keys(squares),
    file: JSON.stringify({ type: "excalidraw", version: 2, elements, files }),
    avif: { name: "a.avif", type: "image/avif", content: fixture("located.avif") },
  };
}

export function cornerOf(index) {
  return [(index % COLUMNS) * SQUARE.width, Math.floor(index / COLUMNS) * SQUARE.height];
}
