// On a first visit the wasm takes a while to arrive. Meanwhile this shows the relay's picture of the
// place that the link names. The page takes the picture away once it has painted the board itself.

/** The relay draws no more than this each way, and rounds up so that a crowd shares few pictures. */
const [STEP, MOST] = [128, 2560];
const PATIENCE_MS = 10_000;

/** @param {string} name */
function setting(name) {
  try {
    return localStorage.getItem(`quadboard.${name}`);
  } catch {
    return null;
  }
}

function isFirstVisit() {
  const [own] = performance.getEntriesByName(import.meta.url);
  return own instanceof PerformanceResourceTiming && own.transferSize > 0;
}

/** @param {string} board @param {string} key @param {string | null} at */
async function show(board, key, at) {
  const [width, height] = [innerWidth, innerHeight].map((side) =>
    Math.min(MOST, STEP * Math.ceil(side / STEP)),
  );
  const isDark = matchMedia("(prefers-color-scheme: dark)").matches;
  const chosen = setting("theme");
  const theme = chosen === "dark" || (chosen !== "light" && isDark) ? "dark" : "light";
  const query = new URLSearchParams({ width: `${width}`, height: `${height}`, theme });
  if (at) query.set("at", at);

  const request = new AbortController();
  setTimeout(() => request.abort(), PATIENCE_MS);
  const response = await fetch(`api/boards/${board}/glimpse?${query}`, {
    headers: { authorization: `Bearer ${[key, setting("person")].filter(Boolean).join(".")}` },
    signal: request.signal,
  });
  if (response.status !== 200) return;
  const picture = Object.assign(new Image(width, height), { id: "glimpse", alt: "" });
  picture.src = URL.createObjectURL(await response.blob());
  await picture.decode();
  URL.revokeObjectURL(picture.src);
  if (!document.body.dataset.page) document.body.append(picture);
}

const board = location.pathname.match(/\/b\/([\w-]+)\/?$/)?.[1];
const link = new URLSearchParams(location.hash.slice(1));
const key = link.get("key");
// Whatever goes wrong, the page itself will say so.
if (board && key && isFirstVisit()) show(board, key, link.get("at")).catch(() => {});
