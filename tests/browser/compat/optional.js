/** Features that a supported browser lacks, and why the page works there all the same. */
export const OPTIONAL = {
  // These are tested for before they are used.
  "api.Clipboard.readText": "without it, the menu offers a box to paste in",
  "api.Element.requestFullscreen": "without it, the projector view offers no full screen",
  "api.PointerEvent.getCoalescedEvents": "without it, ink has one sample a frame",
  "css.selectors.fullscreen": "goes with requestFullscreen, inside a forgiving :is()",
  "javascript.builtins.ArrayBuffer.detached": "wasm-bindgen compares the buffers instead",

  // A browser that lacks these ignores them, and loses nothing that matters.
  "api.HTMLInputElement.capture": "not this, but the option of addEventListener",
  "api.PerformanceResourceTiming.transferSize": "a first visit has no picture while it waits",
  "css.properties.-webkit-tap-highlight-color": "only touch screens highlight a tap",
  "css.properties.-webkit-touch-callout": "only iOS has the callout",
  "css.properties.cursor.default": "an iPhone has no cursor",
  "css.properties.cursor.pointer": "an iPhone has no cursor",
  "css.properties.cursor.progress": "an iPhone has no cursor",
  "css.properties.overscroll-behavior": "the page may bounce when a panel is scrolled to its end",
  "css.properties.overscroll-behavior.contain": "the same",
  "css.properties.overscroll-behavior.none": "the same",
  "css.properties.resize": "a phone can't resize a field anyway",
  "css.properties.resize.none": "the same",
  "css.properties.scrollbar-width": "the scroll bar keeps its usual width",
  "css.properties.scrollbar-width.thin": "the same",
  "css.properties.text-size-adjust": "only phones enlarge text",
  "css.properties.text-wrap": "lines are less even",
  "css.properties.text-wrap.balance": "the same",
  "html.elements.link.rel.icon": "the tab has no icon",
  "html.elements.link.rel.modulepreload": "the script is fetched a little later",
  "html.elements.meta.name.viewport": "only phones need it",
  "html.global_attributes.autofocus": "the person taps the field",
};
