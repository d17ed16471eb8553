import { button } from "./console.ts";

export const ASKS = { approval: { above_usd: 0.005 }, caps: { per_day_usd: 2 }, actions: { ask: ["pay.*"] } };

export const FULL = {
  models: { allow: ["anthropic/*", "<b>,x</b>"], deny: [] },
  lanes: ["attested", "public"],
  tools: { allow: [], deny: ["shell*", "w".repeat(200)] },
  caps: {
    per_request_usd: 1e-7,
    per_hour_usd: 10,
    per_day_usd: 40,
    per_week_usd: 1500,
    max_output_tokens: 32_000,
  },
  work_hours: {
    time_zone: "Europe/Paris",
    days: ["mon", "fri"],
    start: "08:00",
    end: "24:00",
    outside: "ask",
  },
  approval: {},
  breakers: {
    spend_per_minute_usd: 3,
    requests_per_minute: 100,
    denials_per_10_minutes: 10,
    models_per_hour: 4,
  },
  actions: {
    allow: ["pay.*"],
    ask: ["pay.card"],
    targets: { deny: ["*.test"] },
    per_action_usd: 200,
    per_day_usd: 500,
    per_hour: 20,
    ask_above_usd: 50,
  },
  on_breach: "deny",
  autonomy: { rungs: [{ after_days: 7, multiplier: 1.15 }], reset_on: ["stop"] },
};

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
