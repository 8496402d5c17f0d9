// The real component, with nothing round it but the drawing that the page has asked for.

import { Excalidraw } from "@excalidraw/excalidraw";
import "@excalidraw/excalidraw/index.css";
import { createElement } from "react";
import { createRoot } from "react-dom/client";

window.EXCALIDRAW_ASSET_PATH = "/";
// It then paints once a frame at most, as excalidraw.com does.
window.EXCALIDRAW_THROTTLE_RENDER = true;
const initialData = fetch("/drawing.json").then(async (response) => ({
  elements: await response.json(),
  appState: { scrollX: innerWidth / 2, scrollY: innerHeight / 2 },
}));
createRoot(document.getElementById("root")).render(createElement(Excalidraw, { initialData }));
