/** Signs in to the console, and chooses a screen from its menu. */
export async function openScreen(browser, key, title, options) {
  const page = await browser.open(`/console#key=${key}`, options);
  await goTo(page, title);
  return page;
}

export function goTo(page, title) {
  return page.locator(".app-nav").getByRole("link", { name: title, exact: true }).click();
}

export const button = (within, name) => within.getByRole("button", { name, exact: true });

/** Presses a button of the open dialog, and waits until that has closed. */
export async function submit(page, name) {
  await button(page.getByRole("dialog"), name).click();
  await page.getByRole("dialog").waitFor({ state: "detached" });
}

/** The body of the PATCH that a dialog's Save sends. */
export async function savedEdit(page) {
  const [request] = await Promise.all([
    page.waitForRequest((request) => request.method() === "PATCH"),
    submit(page, "Save"),
  ]);
  return request.postDataJSON();
}
