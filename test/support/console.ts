/** Signs in to the console, and chooses a screen from its menu. */
export async function openScreen(browser, key, title, options) {
  const page = await browser.open(`/console#key=${key}`, options);
  await goTo(page, title);
  return page;
}

/** Signs in to the operator's pages, and opens an address such as `providers/groq`. */
export async function openOperator(browser, gateway, address) {
  const page = await browser.open(`/operator#token=${gateway.stack.adminToken}`);
  await button(page, "Sign out").waitFor();
  await page.goto(`/operator#/${address}`);
  return page;
}

export function goTo(page, title) {
  return page.locator(".app-nav").getByRole("link", { name: title, exact: true }).click();
}

export const button = (within, name) => within.getByRole("button", { name, exact: true });

export const press = (within, name) => button(within, name).click();

/** `values` are by their fields' labels. */
export async function fill(within, values) {
  for (const [label, value] of Object.entries(values))
    await within.getByLabel(label, { exact: true }).fill(value);
}

/** Presses a button of the open dialog, and waits until that has closed. */
export async function submit(page, name) {
  await button(page.getByRole("dialog"), name).click();
  await page.getByRole("dialog").waitFor({ state: "detached" });
}

/** Fills in the open dialog, and submits it. */
export async function save(page, values = {}, name = "Save") {
  await fill(page.getByRole("dialog"), values);
  await submit(page, name);
}

/** The body of the PATCH that a dialog's Save sends. */
export async function savedEdit(page) {
  const [request] = await Promise.all([
    page.waitForRequest((request) => request.method() === "PATCH"),
    submit(page, "Save"),
  ]);
  return request.postDataJSON();
}
