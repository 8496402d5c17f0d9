// A file of its own, because the content security policy allows no inline script.
import init from "./web.js";

// The newest things that the page can't do without. A browser too old even to run this file gets
// the same notice from old-browser.css.
const isRecent =
  typeof WebAssembly === "object" &&
  typeof HTMLDialogElement === "function" &&
  CSS.supports("selector(:has(a)) and (height: 1dvh)");

if (isRecent) {
  // The handshake then overlaps the wasm's start. browser/socket.rs takes the socket over.
  if (location.pathname.includes("/b/")) {
    const url = new URL("ws", document.baseURI).href.replace("http", "ws");
    Object.assign(window, { earlySocket: new WebSocket(url) });
  }
  init().catch((error) => {
    document.body.dataset.page = "broken";
    throw error;
  });
} else {
  document.body.dataset.page = "old";
}
