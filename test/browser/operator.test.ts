import { afterAll, describe, expect, test } from "vitest";
import { HOSTILE, inspect, tabTo, useBrowser } from "../support/browser.ts";
import { clientOf } from "../support/client.ts";
import { fill, openOperator, press, save } from "../support/console.ts";
import { SIMULATED } from "../support/enclave.ts";
import { useGateway } from "../support/gateway.ts";
import { PROVIDER_KEY, startProvider } from "../support/provider.ts";
import { error } from "../support/replies.ts";

const gateway = useGateway();
const browser = useBrowser(gateway);

const standIns = [];
afterAll(() => Promise.all(standIns.map((standIn) => standIn.close())));

const open = (screen) => openOperator(browser, gateway, screen);
const stored = async (id) =>
  (await gateway.admin.data("GET", "/admin/providers")).find((one) => one.id === id);

describe("providers", () => {
  test("one is added from nothing, priced, tested with a real call, and removed", async () => {
    const standIn = await startProvider({ listing: [{ id: "swift" }] });
    standIns.push(standIn);
    const account = await gateway.account();
    const page = await open("providers");
    await page.getByText("No provider yet").waitFor();
    await inspect(page, "operator-empty");

    await press(page, "Add a provider");
    await page.getByLabel("Host").selectOption("");
    await page.getByLabel("Read its list of models").check();
    await fill(page, { Id: "north", "Base URL": standIn.url, "The provider's API key": PROVIDER_KEY });
    await inspect(page, "operator-add");
    await save(page, {}, "Add");
    await page.getByRole("row", { name: "swift" }).getByText("Needs a price").waitFor();

    await press(page, "Edit swift");
    await fill(page, { Input: "0,15", Output: "$.6", "Context, in tokens": "128000" });
    await press(page, "Save");
    await page.getByText("Input price must be in dollars").waitFor();
    await inspect(page, "operator-offer");
    await save(page, { Input: "0.15" });
    await page.getByText("Served").waitFor();
    expect((await stored("north")).models[0].pricing).toEqual({
      prompt: "0.00000015",
      completion: "0.0000006",
    });
    await inspect(page, "operator-provider");

    await press(page, "Test swift");
    await fill(page, { "API key": account.key });
    await page.keyboard.press("Enter");
    // 10 tokens at $0.15 and 5 at $0.60 a million.
    await page.getByRole("dialog").getByText("$0.0000045").waitFor();
    expect((await account.credits()).usage_pico).toBe("4500000");
    await inspect(page, "operator-test");
    standIn.reply = error(500);
    await press(page, "Send a test call");
    await page.getByRole("dialog").getByRole("alert").waitFor();
    await page.keyboard.press("Escape");

    await press(page, "Remove");
    await save(page, {}, "Remove it");
    await page.getByText("No provider yet").waitFor();
    expect(await stored("north")).toBeUndefined();
  });

  test("an edit changes only what was touched, and keeps the key", async () => {
    const disclosure = { training: { value: "never", source: "Its terms", as_of: "2026-01-05" } };
    const tier = { min_prompt_tokens: 1000, prompt: "0.000009" };
    const { id, model } = await gateway.offer({
      options: {
        disclosure,
        name: HOSTILE,
        margin_bps: 125,
        timeout_ms: 1500,
        quirks: { cache_control: true },
      },
      spec: {
        pricing: { prompt: "0.000001", completion: "0.000002", overrides: [tier] },
        quantization: "fp8",
      },
    });
    const before = await stored(id);
    const page = await open(`providers/${id}`);
    await page.getByRole("heading", { name: HOSTILE }).waitFor();
    await press(page, "Edit");
    await page.getByLabel("It retains nothing").check();
    await page.getByText("listing and quirks").click();
    await inspect(page, "operator-edit");
    await save(page);
    await press(page, `Edit ${model}`);
    await save(page, { Name: "Atlas" });
    expect(await stored(id)).toEqual({
      ...before,
      zdr: true,
      models: [{ ...before.models[0], name: "Atlas" }],
    });
    expect((await (await gateway.account()).chat(model)).status).toBe(200);

    await press(page, `Demote ${model}`);
    await page.getByText("In shadow").waitFor();
    expect((await (await gateway.account()).chat(model)).status).toBe(404);
    await page.getByRole("link", { name: "All providers" }).click();
    await press(page, "Add a provider");
    await fill(page, { Id: id });
    await press(page, "Add");
    await page.getByText("A provider has that id already").waitFor();
  });

  test("an edit leaves alone what was changed elsewhere while its form was open", async () => {
    const { id, model } = await gateway.offer();
    const { dialect, base_url, models } = await stored(id);
    const elsewhere = (changes) =>
      gateway.admin.data("PUT", `/admin/providers/${id}?keep_key=true`, {
        dialect,
        base_url,
        models,
        ...changes,
      });
    const page = await open(`providers/${id}`);

    await press(page, `Edit ${model}`);
    await elsewhere({ models: [{ ...models[0], pricing: { prompt: "0.000007", completion: "0.000008" } }] });
    await save(page, { Output: "9" });
    expect((await stored(id)).models).toMatchObject([
      { pricing: { prompt: "0.000007", completion: "0.000009" } },
    ]);

    await press(page, "Edit");
    await elsewhere({ enabled: false, margin_bps: 300 });
    await save(page, { Name: "Renamed" });
    expect(await stored(id)).toMatchObject({ name: "Renamed", enabled: false, margin_bps: 300 });
  });

  test("an offer is removed only once that is confirmed", async () => {
    const { id, model } = await gateway.offer();
    const offered = async () => (await stored(id)).models.length;
    const page = await open(`providers/${id}`);
    await press(page, `Edit ${model}`);
    await press(page, "Remove this offer");
    await page.keyboard.press("Escape");
    await press(page, "Remove this offer");
    expect(await offered()).toBe(1);
    await press(page, "Remove it");
    await expect.poll(() => page.getByRole("dialog").count()).toBe(0);
    expect(await offered()).toBe(0);
  });

  test("an offer is added by hand, and the key of its test call goes at sign-out", async () => {
    const { id } = await gateway.offer();
    const { key } = await gateway.account();
    const page = await open(`providers/${id}`);
    await press(page, "Add an offer");
    await save(page, { "Model id": "by/hand", "Context, in tokens": "8000", Input: "1", Output: "2" });
    await press(page, "Test by/hand");
    await fill(page, { "API key": key });
    await press(page, "Send a test call");
    // 10 tokens at $1 and 5 at $2 a million.
    await page.getByRole("dialog").getByText("$0.00002").waitFor();
    await press(page, "Close");
    await press(page, "Test by/hand");
    expect(await page.getByLabel("API key").inputValue()).toBe(key);
    await press(page, "Close");

    await press(page, "Sign out");
    await fill(page, { "Admin token": gateway.stack.adminToken });
    await press(page, "Sign in");
    await press(page, "Test by/hand");
    expect(await page.getByLabel("API key").inputValue()).toBe("");
  });

  test("a sync and an import show their changes before they make them", async () => {
    const provider = await gateway.offer({ options: { discover: { prices: "none" } } });
    provider.listing = Array.from({ length: 60 }, (_, index) => ({ id: `listed-${index}` }));
    const page = await open(`providers/${provider.id}`);
    await press(page, "Sync");
    await page.getByRole("button", { name: "Make 60 changes" }).waitFor();
    expect((await stored(provider.id)).discovered).toEqual([]);
    await save(page, {}, "Make 60 changes");

    const prices = { data: [{ id: "listed-59", pricing: { prompt: "0.000003", completion: "0.000015" } }] };
    await press(page, "Import prices");
    const buffer = Buffer.from(`\ufeff${JSON.stringify(prices, null, 2).replaceAll("\n", "\r\n")}`);
    await page.getByLabel("Price file").setInputFiles({ name: "prices.txt", mimeType: "text/plain", buffer });
    await press(page, "Show what would change");
    await page.getByText("$3.00 in, $15.00 out").waitFor();
    await inspect(page, "operator-import");
    await save(page, {}, "Make 1 change");
    await page.getByLabel("Find an offer").fill("listed-59");
    await page.getByRole("row", { name: "listed-59" }).getByText("Served").waitFor();
  });

  test("the margin is set in percent", async () => {
    const page = await open("providers");
    await press(page, "Set the margin");
    await save(page, { "Margin, in percent": "1.15" });
    expect(await gateway.admin.data("GET", "/admin/settings")).toEqual({ margin_bps: 115 });
    await gateway.admin.data("PUT", "/admin/settings", {});
    await inspect(page, "operator-providers");
  });
});

test("health puts a failing offer first, and shows an enclave that is not attested", async () => {
  const { model } = await gateway.offer({ reply: error(500), options: { attestation: SIMULATED } });
  for (let accounts = 0; accounts < 2; accounts++) await (await gateway.account()).chat(model);
  const page = await open("health");
  const first = page.getByRole("table", { name: "Offers" }).getByRole("row").nth(1);
  expect(await first.textContent()).toMatch(new RegExp(`^${model}.*Down`));
  await page.getByText("Ready", { exact: true }).waitFor();
  await page.getByRole("table", { name: "Attestation" }).getByText("Not attested").waitFor();
  await inspect(page, "operator-health");
});

test("an account is opened by keyboard, and a credit is applied once for its reference", async () => {
  const page = await open("accounts");
  await tabTo(page, page.getByRole("button", { name: "Open an account" }));
  await page.keyboard.press("Enter");
  await page.getByRole("dialog").waitFor();
  await page.keyboard.insertText(HOSTILE);
  await page.keyboard.press("Tab");
  await page.keyboard.type("2.5\n");
  const account = clientOf(gateway.url, await page.getByRole("dialog").locator("code").textContent());
  await inspect(page, "operator-new-account");
  await save(page, {}, "Done");
  await page.getByRole("link", { name: HOSTILE }).waitFor();
  await inspect(page, "operator-accounts");

  await page.getByRole("link", { name: HOSTILE }).click();
  await fill(page, { "Amount, in dollars": "10.000000000001", Reference: "invoice 7" });
  await press(page, "Add credit");
  await page.getByText("Done. The balance is $12.500000000001.").waitFor();
  await press(page, "Add credit");
  await page.getByText("That reference was applied before").waitFor();
  await page.getByRole("radio", { name: "Correct the balance" }).check();
  await fill(page, { "Amount, in dollars": "-0.5", Reference: "refund 1" });
  await press(page, "Correct the balance");
  await page.getByText("Done.").waitFor();
  expect((await account.credits()).balance_pico).toBe("12000000000001");
  await inspect(page, "operator-account");

  await press(page, "Issue a management key");
  await fill(page, { Name: "recovered" });
  await press(page, "Issue it");
  const recovered = clientOf(gateway.url, await page.getByRole("dialog").locator("code").textContent());
  expect(await recovered.data("GET", "/api/v1/keys")).toHaveLength(2);
});

test("a retention backlog shows, and running its job clears it", async () => {
  const page = await open("jobs");
  const backlog = page.getByRole("table", { name: "Retention backlog" });
  await page.getByText("Nothing is overdue").waitFor();
  await gateway.anonymous.request("GET", "/.well-known/ohttp-gateway");
  await gateway.db.sql("update ohttp_keys set ends_at = ends_at - interval '5 days'");
  await page.reload();
  expect(await backlog.getByRole("row", { name: "ohttp_keys" }).getByRole("cell").first().textContent()).toBe(
    "2",
  );
  await inspect(page, "operator-jobs");
  await press(page, "Run retention now");
  await page.getByRole("row", { name: "Run retention now" }).getByText("Done").waitFor();
  await page.getByText("Nothing is overdue").waitFor();
});

test("reconciliation says that the books agree, and names an account whose receipt was changed", async () => {
  const account = await gateway.account();
  const { id, receipt } = await account.chat((await gateway.offer()).model);
  const page = await open("reconciliation");
  await press(page, "Reconcile now");
  await page.getByRole("heading", { name: "The books agree" }).waitFor();

  const swap = (text) => gateway.db.sql("update generations set receipt = $2 where id = $1", id, text);
  await swap(`x.${Buffer.from('{"cost_pico":"7"}').toString("base64url")}.x`);
  try {
    await press(page, "Reconcile now");
    await page.getByRole("table", { name: "Mismatches" }).getByRole("link", { name: account.id }).waitFor();
    await inspect(page, "operator-reconciliation");
  } finally {
    await swap(receipt);
  }
});

test("a relay's key works until it is revoked", async () => {
  const page = await open("relays");
  await press(page, "Make a relay key");
  await fill(page, { Name: "Partner relay" });
  await press(page, "Make it");
  const relay = clientOf(gateway.url, await page.getByRole("dialog").locator("code").textContent());
  const status = async () => (await relay.send("GET", "/.well-known/ohttp-gateway")).status;
  await save(page, {}, "Done");
  expect(await status()).toBe(200);
  await page.getByRole("table").waitFor();
  await inspect(page, "operator-relays");
  await press(page, "Revoke Partner relay");
  await save(page, {}, "Revoke it");
  expect(await status()).toBe(401);
});
