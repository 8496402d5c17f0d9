// Excalidraw elements, which is how tests fill a board from outside the page.

let made = 0;

/** Numbers from 0 to 1 that follow from a seed. */
export function seeded(seed) {
  let state = seed;
  return () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return state / 2 ** 32;
  };
}

export function element(type, x, y, width, height, rest) {
  made += 1;
  return { id: `element-${made}`, type, x, y, width, height, strokeColor: "#1e1e1e", ...rest };
}

export function stroke(points, rest = {}) {
  const [x, y] = points[0];
  const span = (axis) => {
    const along = points.map((point) => point[axis]);
    return Math.max(...along) - Math.min(...along);
  };
  const relative = points.map((point) => [point[0] - x, point[1] - y]);
  const pen = { points: relative, strokeWidth: 1, simulatePressure: true, pressures: [] };
  return element("freedraw", x, y, span(0), span(1), { ...pen, ...rest });
}

export function text(x, y, words, { fontSize = 20, ...rest } = {}) {
  const lines = words.split("\n");
  const width = 0.55 * fontSize * Math.max(...lines.map((line) => line.length));
  const type = { text: words, originalText: words, fontSize, fontFamily: 5, ...rest };
  return element("text", x, y, width, 1.25 * fontSize * lines.length, type);
}

/** Strokes like small letters, scattered over a box of the board. */
export function scribbles(count, [left, top, width, height], size = 14, seed = 1) {
  const random = seeded(seed);
  return Array.from({ length: count }, () => {
    const [x, y, phase] = [left + random() * width, top + random() * height, random() * 6.3];
    const loop = (_, step) => [
      x + size * (step / 20 + 0.3 * Math.cos(phase + step / 2)),
      y + size * 0.5 * Math.sin(phase + step / 2),
    ];
    return stroke(Array.from({ length: 20 }, loop), { strokeWidth: size / 40 });
  });
}
