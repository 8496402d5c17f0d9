// What the tests of diagrams, text and files do again and again.

import { readFileSync } from "node:fs";
import { line } from "./person.js";
import { until } from "./wait.js";

/** Drags out a shape or an arrow with the tool on `key`, and labels it. */
export async function draw(person, key, from, to, label) {
  await person.keys(key);
  await person.drag(line(from, to, 2));
  if (label) {
    await person.keys("Enter");
    await person.page.keyboard.insertText(label);
    await person.keys("Escape");
  }
}

export function textField(person) {
  return person.page.getByRole("textbox", { name: "Text", exact: true });
}

/** Waits until the relay's elements pass a test, and gives them. */
export function stored(relay, link, what, test) {
  return until(what, async () => {
    const elements = await relay.elements(link);
    return test(elements) && elements;
  });
}

/** The words on the board, sorted. */
export function wordsOf(elements) {
  return elements.flatMap((element) => element.originalText ?? []).sort();
}

/** Drops or pastes files, each `{ name, type, content }`, or pastes `text`. */
export function bring(person, how, { files = [], text, at = [640, 360] }) {
  const listed = files.map((file) => ({ ...file, content: [...Buffer.from(file.content)] }));
  return person.page.evaluate(
    ({ how, listed, text, at }) => {
      const data = new DataTransfer();
      for (const { name, type, content } of listed) {
        data.items.add(new File([new Uint8Array(content)], name, { type }));
      }
      if (text) data.setData("text/plain", text);
      const common = { bubbles: true, cancelable: true };
      const event =
        how === "drop"
          ? new DragEvent("drop", { ...common, dataTransfer: data, clientX: at[0], clientY: at[1] })
          : new ClipboardEvent("paste", { ...common, clipboardData: data });
      document.getElementById("surface").dispatchEvent(event);
    },
    { how, listed, text, at },
  );
}

export async function chooseFromMenu(person, name) {
  await person.page.getByRole("button", { name: "Menu", exact: true }).click();
  await person.page.locator("#main-menu").getByText(name).click();
}

/** Does something that starts a download, and gives the file. */
export async function downloaded(person, act) {
  const [download] = await Promise.all([person.page.waitForEvent("download"), act()]);
  return { name: download.suggestedFilename(), bytes: readFileSync(await download.path()) };
}

export async function exportAs(person, format) {
  await chooseFromMenu(person, "Export…");
  const dialog = person.page.getByRole("dialog", { name: "Export", exact: true });
  await dialog.getByRole("radio", { name: format }).check();
  return downloaded(person, () => dialog.getByRole("button", { name: "Download" }).click());
}
