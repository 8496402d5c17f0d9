// What the tests of unsaved work, files and the home page share.

/** How many records one of the device's stores holds. */
export function kept({ page }, store = "edits") {
  return page.evaluate(async (store) => {
    const answer = (request) =>
      new Promise((done) => (request.onsuccess = request.onerror = () => done(request.result)));
    const opening = indexedDB.open("quadboard");
    // Making the database is the page's job.
    opening.onupgradeneeded = () => opening.transaction.abort();
    const database = await answer(opening);
    if (!database) return 0;
    const count = await answer(database.transaction(store).objectStore(store).count());
    database.close();
    return count;
  }, store);
}

/** Whether the page would ask before it is left. */
export function asksBeforeLeaving({ page }) {
  return page.evaluate(() => !dispatchEvent(new Event("beforeunload", { cancelable: true })));
}

/** A PNG of 120 by 80 pixels in one colour, as a file to bring. */
export async function plainPicture({ page }, colour = "#f00") {
  const url = await page.evaluate((colour) => {
    const canvas = Object.assign(document.createElement("canvas"), { width: 120, height: 80 });
    Object.assign(canvas.getContext("2d"), { fillStyle: colour }).fillRect(0, 0, 120, 80);
    return canvas.toDataURL();
  }, colour);
  const content = Buffer.from(url.split(",")[1], "base64");
  return { name: "picture.png", type: "image/png", content };
}

export function drawingFile(name, elements) {
  return { name, content: JSON.stringify({ type: "excalidraw", version: 2, elements }) };
}

export function button({ page }, name) {
  return page.getByRole("button", { name, exact: true });
}
