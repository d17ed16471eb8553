import { button } from "./console.ts";

export const ASKS = { approval: { above_usd: 0.005 }, caps: { per_day_usd: 2 }, actions: { ask: ["pay.*"] } };

/** Signs in and opens an address. `refused` gathers each request that the gateway turns down. */
export async function openAt(browser, { key }, address) {
  const page = await browser.open("/icon.svg");
  const refused = [];
  page.on("response", (reply) => reply.status() >= 400 && refused.push(reply.url()));
  await page.goto(`/console#key=${key}`);
  await button(page, "Sign out").waitFor();
  await page.goto(`/console#/${address}`);
  return Object.assign(page, { refused });
}

export const field = (within, name) => within.getByLabel(name, { exact: true });
export const tab = (page, name) => page.getByRole("radio", { name, exact: true }).check();
export const rowOf = (page, name) => page.getByRole("row").filter({ hasText: name });
export const hasFocus = (locator) => locator.evaluate((element) => element === document.activeElement);
export const policyOf = async (owner, { path }) => (await owner.data("GET", path)).policy;
export const buttonsIn = (page) => () =>
  page
    .locator("main button:visible")
    .evaluateAll((all) => all.map((one) => one.ariaLabel ?? one.textContent));
