import { expect, test } from "vitest";
import { HOSTILE, inspect, tabTo, useBrowser } from "../support/browser.ts";
import { clientOf } from "../support/client.ts";
import { button, openScreen, savedEdit, submit } from "../support/console.ts";
import { useGateway } from "../support/gateway.ts";
import { PROVIDER_KEY } from "../support/provider.ts";

const gateway = useGateway();
const browser = useBrowser(gateway);

test("a key is made by keyboard, shown once, spends against its budget, and is disabled and deleted", async () => {
  const { model } = await gateway.offer();
  const account = await gateway.account();
  const page = await openScreen(browser, account.key, "Keys", { timezoneId: "Asia/Kolkata" });
  await tabTo(page, button(page, "New key"));
  await page.keyboard.press("Enter");
  await page.getByLabel("Name").waitFor();
  await page.keyboard.insertText(HOSTILE);
  await page.getByLabel("Budget in USD").fill("$.25");
  await page.getByLabel("Resets").selectOption("weekly");
  await page.getByLabel("Requests a minute").fill("60");
  await page.getByLabel("Models").fill("test/*, other/one,");
  await page.getByLabel("Expires").fill("2090-01-31T05:30");
  await inspect(page, "key-new");
  await page.getByLabel("Models").press("Enter");
  await page.getByText("cannot show it again").waitFor();
  await page.keyboard.press("Enter");
  await button(page, "Copied").waitFor();
  const secret = await page.evaluate(() => navigator.clipboard.readText());
  await inspect(page, "key-secret");
  await submit(page, "Done");
  expect(await page.content()).not.toContain(secret);

  const made = clientOf(gateway.url, secret);
  const { hash, ...settings } = await made.data("GET", "/api/v1/key");
  expect(settings).toMatchObject({
    name: HOSTILE,
    scope: "inference",
    limit: 0.25,
    limit_reset: "weekly",
    rpm: 60,
    tpm: null,
    allowed_models: ["test/*", "other/one"],
    expires_at: "2090-01-31T00:00:00.000Z",
  });
  const { cost } = (await made.chat(model)).json.usage;
  await button(page, `Disable ${HOSTILE}`).click();
  const row = page.getByRole("row").filter({ hasText: HOSTILE });
  await row.getByText("Disabled", { exact: true }).waitFor();
  await row.getByText(`$${cost} of $0.25`).waitFor();
  expect(await row.getByRole("link", { name: /^Activity/ }).getAttribute("href")).toBe(
    `#/activity?key=${hash}`,
  );
  expect((await made.chat(model)).json.error.type).toBe("key_disabled");
  await inspect(page, "keys");

  await button(page, `Delete ${HOSTILE}`).click();
  await submit(page, "Delete key");
  await row.waitFor({ state: "detached" });
  expect((await account.request("GET", `/api/v1/keys/${hash}`)).status).toBe(404);
});

test("Escape loses no new key, whether it is on its way or on show", async () => {
  const account = await gateway.account();
  const page = await openScreen(browser, account.key, "Keys");
  await button(page, "New key").click();
  await page.getByLabel("Name").fill("slow");
  const held = new Promise((hold) => page.route("**/api/v1/keys", hold, { times: 1 }));
  await button(page, "Create key").click();
  const route = await held;
  // A browser lets a page refuse only one Escape in a row.
  const insist = async () => {
    for (let presses = 0; presses < 3; presses++) await page.keyboard.press("Escape");
  };
  await insist();
  await route.continue();
  await page.getByText("cannot show it again").waitFor();
  await insist();
  const secret = await page.getByRole("dialog").locator("code").textContent();
  expect((await clientOf(gateway.url, secret).data("GET", "/api/v1/key")).name).toBe("slow");
  await submit(page, "Done");
  expect(await page.locator(":focus").textContent()).toBe("New key");
});

/** A page that is showing the secret of a key named "kept". */
async function showNewKey() {
  const page = await openScreen(browser, (await gateway.account()).key, "Keys");
  await button(page, "New key").click();
  await page.getByLabel("Name").fill("kept");
  await button(page, "Create key").click();
  await page.getByText("cannot show it again").waitFor();
  return page;
}

test("Back loses no new key, and is followed once that has been put away", async () => {
  const page = await showNewKey();
  await page.goBack();
  await page.evaluate(() => new Promise((done) => requestAnimationFrame(() => setTimeout(done))));
  expect(await page.locator("h1").textContent()).toBe("Keys");
  const secret = await page.getByRole("dialog").locator("code").textContent();
  expect((await clientOf(gateway.url, secret).data("GET", "/api/v1/key")).name).toBe("kept");
  await submit(page, "Done");
  await page.getByRole("heading", { name: "Overview" }).waitFor();
});

test("an invite that is pasted over a new key leaves the address at once, and opens after Done", async () => {
  const page = await showNewKey();
  await page.goto("/console#invite=pasted");
  await page.waitForURL("**/console");
  await page.evaluate(() => new Promise((done) => requestAnimationFrame(() => setTimeout(done))));
  expect(await page.locator("h1").textContent()).toBe("Keys");
  await submit(page, "Done");
  await page.getByRole("heading", { name: "Join a team" }).waitFor();
});

test("the keyboard keeps its place in the list when a dialog deletes the row that opened it", async () => {
  const account = await gateway.account();
  for (const name of ["below", "doomed", "above"]) await account.newKey({ name });
  const page = await openScreen(browser, account.key, "Keys");
  await button(page, "Delete doomed").click();
  await submit(page, "Delete key");
  await button(page, "Delete doomed").waitFor({ state: "detached" });
  expect(await page.evaluate(() => document.activeElement.tagName)).toBe("TR");
  await page.keyboard.press("Tab");
  expect(await page.locator(":focus").textContent()).toBe("below");
});

test("dots in a link's id do not lead to another route", async () => {
  const page = await openScreen(browser, (await gateway.account()).key, "Keys");
  for (const [address, id] of [
    ["batches/.", "."],
    ["schedules/%2E%2E", ".."],
  ]) {
    await page.goto(`/console#/${address}`);
    await page.getByText(`Nothing can have the id "${id}".`).waitFor();
  }
});

test("an edit sends only what was touched, and a refusal keeps what was typed", async () => {
  const account = await gateway.account();
  const fine = { limit: "123456.123456789012", expires_at: "2090-01-01T00:00:59.123Z", tpm: 5 };
  const { hash } = await account.data("POST", "/api/v1/keys", { name: "ci", scope: "read", ...fine });
  const page = await openScreen(browser, account.key, "Keys");
  await button(page, "Edit ci").click();
  await page.getByLabel("Tokens a minute").fill("");
  await page.getByLabel("Requests a minute").fill("9000000000");
  await button(page, "Save").click();
  await page.getByRole("alert").getByText("rpm").waitFor();
  await page.getByLabel("Requests a minute").fill("9");
  expect(await savedEdit(page)).toEqual({ rpm: 9, tpm: null });
  const after = await account.data("GET", `/api/v1/keys/${hash}`);
  expect(after).toMatchObject({ rpm: 9, tpm: null, scope: "read", expires_at: fine.expires_at });
});

test.each(["Disable", "Delete"])("%s on the key in use warns first, and then signs out", async (verb) => {
  const account = await gateway.account();
  const { key } = (await account.request("POST", "/api/v1/keys", { name: "mine", scope: "account" })).json;
  const status = async () => (await clientOf(gateway.url, key).request("GET", "/api/v1/key")).status;
  const page = await openScreen(browser, key, "Keys");
  await button(page, `${verb} mine`).click();
  await page.getByText("You are signed in with this key.").waitFor();
  if (verb === "Delete") await inspect(page, "key-delete-own");
  expect(await status()).toBe(200);
  await submit(page, `${verb} and sign out`);
  await page.getByText("You were signed out.").waitFor();
  expect(await status()).toBe(401);
});

test("narrowing the scope of the key in use warns first, and then takes its actions away", async () => {
  const account = await gateway.account();
  const page = await openScreen(browser, account.key, "Keys");
  await button(page, "Edit Management key").click();
  await page.getByLabel("Scope").selectOption("read");
  await page.getByRole("alert").getByText("cannot manage keys").waitFor();
  await button(page, "Save").click();
  await page.getByRole("cell", { name: /Read$/ }).waitFor();
  expect(await button(page, "New key").count()).toBe(0);
});

test("a key that only reads finds keys by name, and is offered no change", async () => {
  const account = await gateway.account();
  for (let n = 1; n <= 9; n++) await account.data("POST", "/api/v1/keys", { name: `App ${n}` });
  const { key } = (await account.request("POST", "/api/v1/keys", { name: "reader", scope: "read" })).json;
  const page = await openScreen(browser, key, "Keys");
  await page.getByLabel("Search keys").fill("app 7");
  await expect
    .poll(() => page.getByRole("rowheader").allTextContents())
    .toEqual([expect.stringMatching(/^App 7/)]);
  expect(await page.getByRole("main").getByRole("button").count()).toBe(0);
  expect(await page.getByRole("link", { name: "Provider keys" }).count()).toBe(0);
});

test("a provider key is added, carries a call, is edited without its secret, and is deleted", async () => {
  const secret = "customers-own-key-0123456789";
  const provider = await gateway.offer({ keys: [PROVIDER_KEY, secret] });
  const closed = await gateway.offer({ options: { byok: false } });
  const account = await gateway.account();
  const app = await account.newKey({ name: "app" });
  const keyUsedBy = (client) => client.chat(provider.model).then(() => provider.calls.at(-1).key);
  const page = await openScreen(browser, account.key, "Provider keys");
  await inspect(page, "provider-keys-empty");
  await button(page, "Add a provider key").click();
  const choice = page.getByLabel("Provider", { exact: true });
  await choice.selectOption(provider.id);
  expect(await choice.getByRole("option").allTextContents()).not.toContain(closed.id);
  await page.getByLabel("Secret").fill(secret);
  await page.getByLabel("Name").fill(HOSTILE);
  await page.getByLabel("When to use it").selectOption("required");
  await page.getByLabel("Only for some").check();
  await button(page, "Save").click();
  await page.getByRole("alert").getByText("Tick at least one").waitFor();
  await page.getByLabel("app", { exact: true }).check();
  await inspect(page, "provider-key-new");
  await submit(page, "Save");
  expect([await keyUsedBy(app), await keyUsedBy(account)]).toEqual([secret, PROVIDER_KEY]);
  await page.getByText("...6789").waitFor();
  await inspect(page, "provider-keys");

  await button(page, `Edit ${HOSTILE}`).click();
  await page.getByLabel("When to use it").selectOption("fallback");
  expect(await savedEdit(page)).toEqual({ is_fallback: true, is_required: false, is_byok_only: false });
  await button(page, `Disable ${HOSTILE}`).click();
  await page.getByText("Disabled", { exact: true }).waitFor();
  expect(await account.data("GET", "/api/v1/byok")).toMatchObject([
    { disabled: true, is_fallback: true, allowed_api_key_hashes: [app.hash] },
  ]);
  await button(page, `Delete ${HOSTILE}`).click();
  await submit(page, "Delete key");
  expect(await account.data("GET", "/api/v1/byok")).toEqual([]);
});
