/** The link that Share offers: of this kind, or else the one that it opens on. */
export async function sharedLink({ page }, kind) {
  await page.getByRole("button", { name: "Share" }).click();
  if (kind) await page.getByRole("radio", { name: kind }).check();
  const link = await page.getByRole("textbox", { name: "Link", exact: true }).inputValue();
  await page.keyboard.press("Escape");
  return link;
}
