import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { DAY_MS, dayOf } from "../../core/time.ts";
import { steadyDay } from "../support/activity.ts";
import { HOSTILE, inspect, saved, tabTo, useBrowser } from "../support/browser.ts";
import { runCli } from "../support/cli.ts";
import { scratchDir } from "../support/database.ts";
import { startGateway } from "../support/gateway.ts";
import { keepOneOfEach } from "../support/kept.ts";
import { PROVIDER_KEY } from "../support/provider.ts";
import { answer, error, usage } from "../support/replies.ts";

const gateway = {};
const browser = useBrowser(gateway);
const world = {};

const MODELS = [
  "acme/atlas-large",
  "acme/atlas-mini",
  "orbit/coder-32b",
  "orbit/chat-8b",
  "pine/reasoner",
  "pine/swift",
];
const COPIES = 1100;
const KEPT_FROM = dayOf((await steadyDay()) - 40 * DAY_MS);

async function open({ key }, screen = "") {
  const page = await browser.open(`/console#key=${key}`);
  await page.getByRole("button", { name: "Sign out" }).waitFor();
  if (screen) await page.goto(`/console#/${screen}`);
  return page;
}

const button = (page, name) => page.getByRole("button", { name });
const stat = (page, label) =>
  page.locator(".stat", { has: page.getByText(label, { exact: true }) }).locator("strong");
const rowsOf = (page, name) => page.getByRole("table", { name }).locator("tbody tr");
const poll = (read) => expect.poll(read, { timeout: 20_000 });

// A busy account: 1,100 copies of a real call, spread over days, models and two keys, and then three real ones.
beforeAll(async () => {
  Object.assign(gateway, await startGateway({ variables: { GENERATION_RETENTION: "40d" } }));
  // $0.02 of prompt and $0.001 of answer.
  const reply = answer("Hello there.", usage(20_000, 500));
  await gateway.offer({ id: "northwind", model: MODELS[0], reply });
  await gateway.offer({ id: "flaky", model: "acme/flaky", reply: error(500) });
  world.account = await gateway.account("100");
  world.app = await world.account.newKey({ name: "=Support bot", limit: 5 });
  world.hostile = await world.account.newKey({ name: HOSTILE });
  const first = await world.account.chat(MODELS[0]);
  await world.account.generation(first.id);
  await gateway.db.sql(
    `insert into generations select copy.* from generations, generate_series(1, ${COPIES}) as n,
       jsonb_populate_record(generations, jsonb_build_object(
         'id', 'gen-' || md5(n::text), 'model', ($2::jsonb ->> (n * n % 11 % 6 + n % 2) % 6),
         'key_hash', case when n % 3 = 0 then $3 else key_hash end,
         'created_at', created_at - (1 + floor(28 * power((n * 0.618034) % 1, 1.25))) * interval '24 hours')) as copy
     where generations.id = $1`,
    first.id,
    JSON.stringify(MODELS),
    world.hostile.hash,
  );
  await world.app.chat("acme/flaky");
  world.call = await world.app.chat("acme/flaky", { models: [MODELS[0]] });
  await world.app.generation(world.call.id);
  await gateway.admin.data("POST", "/admin/jobs/anchor/run");
  // The copies have no charges, so these books are not reconciled.
  return gateway.stop;
});

test("the checklist follows a new account's real state, and goes when nothing is left", async () => {
  const account = await gateway.account("1");
  const page = await open(account);
  const comeBack = () => page.evaluate(() => dispatchEvent(new Event("focus")));
  await page.getByText("1 of 4 done").waitFor();
  await page.getByText("curl http").waitFor();
  await inspect(page, "overview-new");
  await page.getByRole("link", { name: "Activity" }).click();
  await page.getByText("No calls yet").waitFor();
  await inspect(page, "activity-empty");

  await page.goBack();
  await page.getByText("1 of 4 done").waitFor();
  await account.chat(MODELS[0]);
  await comeBack();
  await page.getByText("2 of 4 done").waitFor();
  // $0.979 left, at $0.021 a day.
  await poll(() => stat(page, "Runway").textContent()).toBe("46 days");
  await inspect(page, "overview-first-call");
  expect(await stat(page, "Balance").textContent()).toBe("$0.979");
  await account.newKey({ limit: 1 });
  await comeBack();
  await page.getByText("Get started").waitFor({ state: "detached" });
});

test("a short or empty balance is warned of, and what a provider bills is shown apart", async () => {
  const account = await gateway.account("0.07");
  await account.chat(MODELS[0]);
  await account.data("POST", "/api/v1/byok", { provider: "northwind", key: PROVIDER_KEY });
  const own = await account.chat(MODELS[0]);
  const page = await open(account);
  // $0.049 left, at $0.021 a day.
  await page.getByText("the balance lasts 2 days").waitFor();
  await page.getByText("In 30 days, and $0.021 on your provider keys").waitFor();
  expect(await stat(page, "Spend").textContent()).toBe("$0.021");
  await inspect(page, "overview-short");
  await page.goto(`/console#/activity/${own.id}`);
  await page.getByText("$0.021 at list price, billed by the provider").waitFor();
  expect(await stat(page, "Charged").textContent()).toBe("$0.00");
  await (await open(await gateway.account("0"))).getByText("The balance is empty").waitFor();
});

test("days that retention has taken are not passed off as days without calls", async () => {
  const page = await open(await gateway.account(), "overview?days=90");
  const day = new Date(KEPT_FROM).toLocaleDateString("en-US", { dateStyle: "medium", timeZone: "UTC" });
  const note = page.getByText(`keeps no records of calls before ${day}`);
  await note.waitFor();
  await page.getByText("No calls in the last 41 days").waitFor();
  await page.getByText("In 41 days").waitFor();
  await page.goto("/console#/overview?days=30");
  await page.getByText("No calls in the last 30 days").waitFor();
  expect(await note.count()).toBe(0);
  await page.goto("/console#/activity");
  await note.waitFor();
  await inspect(page, "activity-retention");
});

test("the chart is drawn again for each width and scheme, and its figures are a table by keyboard", async () => {
  const page = await open(world.account);
  // 1,102 served calls at $0.021.
  await poll(() => stat(page, "Spend").textContent()).toBe("$23.14");
  const canvas = page.locator(".overview-plot canvas");
  const has = (rgb) =>
    canvas.evaluate(
      (element, rgb) =>
        element
          .getContext("2d")
          .getImageData(0, 0, element.width, element.height)
          .data.join()
          .includes(`${rgb},255`),
      rgb,
    );
  await poll(() => has("47,95,208")).toBe(true);
  await inspect(page, "overview");
  const bars = page.locator(".u-over");
  await bars.hover({ position: { x: (await bars.boundingBox()).width - 2, y: 20 } });
  await page.getByRole("list", { name: "Legend" }).getByText("$0.042").waitFor();
  await page.emulateMedia({ colorScheme: "dark" });
  await poll(async () => [await has("47,95,208"), await has("127,164,255")]).toEqual([false, true]);
  await page.setViewportSize({ width: 375, height: 740 });
  await poll(() => canvas.evaluate(({ width }) => width)).toBeLessThan(375);

  await tabTo(page, page.getByLabel("By day"));
  await page.keyboard.press("ArrowRight");
  await page.getByRole("list", { name: "Legend" }).getByText("All others").waitFor();
  await inspect(page, "overview-models");
  await page.keyboard.press("ArrowRight");
  await page.getByRole("list", { name: "Legend" }).getByText(HOSTILE).waitFor();
  await tabTo(page, page.getByText("Show as a table"));
  await page.keyboard.press("Enter");
  const today = rowsOf(page, "Spend on each day").first();
  expect(await today.locator("td").allTextContents()).toEqual(["$0.021", "$0.00", "$0.021"]);
  await inspect(page, "overview-keys");
  await today.getByRole("link").click();
  await poll(() => rowsOf(page, "Calls").count()).toBe(3);
});

test("activity is paged, and filtered by an address that survives a reload", async () => {
  const page = await open(world.account, "activity");
  await poll(() => rowsOf(page, "Calls").count()).toBe(25);
  await inspect(page, "activity");
  await button(page, "Next").click();
  await page.getByText("Page 2").waitFor();
  await rowsOf(page, "Calls").first().getByRole("link").click();
  // A copy has another call's receipt.
  await page.getByText("This receipt does not verify").waitFor();
  await page.getByText("are not those that the receipt states").waitFor();
  await page.goBack();
  await page.getByText("Page 2").waitFor();

  await page.getByLabel("Key").selectOption({ label: "=Support bot" });
  await page.getByLabel("Outcome").selectOption("unserved");
  const [year, month, day] = dayOf(Date.now()).split("-");
  await page.getByLabel("From (UTC)").pressSequentially(month + day + year);
  await poll(() => page.url()).toContain(`from=${dayOf(Date.now())}`);
  await page.reload();
  await poll(() => rowsOf(page, "Calls").allTextContents()).toEqual([expect.stringContaining("Not served")]);
  await page.getByLabel("Lane").selectOption("attested");
  await page.getByText("No call matches").waitFor();
  await page.getByLabel("To (UTC)").fill(dayOf(Date.now() - 3 * DAY_MS));
  await page.getByRole("alert").getByText("must end after it starts").waitFor();
  await inspect(page, "activity-refused");
  await page.getByRole("link", { name: "Clear the filters" }).click();
  await poll(() => rowsOf(page, "Calls").count()).toBe(25);
  expect(await page.getByLabel("To (UTC)").inputValue()).toBe("");
});

test("CSV and JSON have all that matches, over several pages, and a formula stays text", async () => {
  const page = await open(world.account, "activity?provider=northwind");
  const lines = (await saved(page, button(page, "Download CSV"))).text.trimEnd().split("\r\n");
  const json = JSON.parse((await saved(page, button(page, "Download JSON"))).text);
  expect(json).toMatchObject({ format: "waybill-activity", v: 1, filters: { provider: "northwind" } });
  expect(new Set(json.data.map(({ id }) => id)).size).toBe(COPIES + 2);
  expect(lines.map((line) => line.split(",")[0])).toEqual(["\ufeffid", ...json.data.map(({ id }) => id)]);
  expect(lines[1]).toContain(",'=Support bot,");
});

test("a call's page has its attempts, and a receipt that is verified here and again once saved", async () => {
  const page = await open(world.account, `activity/${world.call.id}`);
  await page.getByText("Verified in this browser").waitFor();
  await page.getByText("The log commits the gateway to the receipt.").waitFor();
  expect(await stat(page, "Charged").textContent()).toBe("$0.021");
  expect(await rowsOf(page, "Attempts").allTextContents()).toEqual([
    expect.stringMatching(/flaky.*server error500/),
    expect.stringMatching(/northwind.*served200/),
  ]);
  await inspect(page, "call");
  const { name, bytes } = await saved(page, button(page, "Save receipt"));
  const verifier = await browser.open("/verify");
  await verifier
    .locator("input[type=file]")
    .first()
    .setInputFiles({ name, mimeType: "application/json", buffer: bytes });
  await verifier.locator("button[type=submit]").click();
  await verifier.getByText("The log commits the gateway to the receipt.").waitFor();

  const [other] = await gateway.db.sql("select receipt from generations where id = 'gen-' || md5('1')");
  const forged = world.call.receipt.split(".").with(2, other.receipt.split(".")[2]).join(".");
  await gateway.db.sql("update generations set receipt = $1 where id = $2", forged, world.call.id);
  await page.reload();
  await page.getByText("This receipt does not verify").waitFor();
  await inspect(page, "call-forged");
  await page.goto("/console#/activity/gen-none");
  await page.getByRole("alert").getByText("no finished call with that id").waitFor();
});

async function exportFrom(page) {
  const { text } = await saved(page, button(page, "Download the export"));
  const [head, ...lines] = text
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));
  const of = (wanted) => lines.flatMap(({ type, data }) => (type === wanted ? [data] : []));
  return { text, head, end: lines.at(-1), of };
}

test("the export has the whole account and no secret, and its parts verify offline", async () => {
  const account = await gateway.account();
  await keepOneOfEach(account, MODELS[0]);
  const { hash } = await account.newKey({ name: HOSTILE, disabled: true });
  await account.data("PUT", `/api/v1/keys/${hash}/guardrails`, { max_input_chars: 9 });
  await account.data("POST", "/api/v1/byok", { provider: "flaky", key: "own-secret-0123456789" });
  const page = await open(account, "export");
  await inspect(page, "export");
  const { text, head, end, of } = await exportFrom(page);
  await inspect(page, "export-saved");

  expect(head).toMatchObject({
    format: "waybill-export",
    v: 1,
    account_id: account.id,
    left_out: [],
    calls_kept_from: KEPT_FROM,
  });
  expect(end.counts).toMatchObject({
    balance: 1,
    key: 2,
    provider_key: 1,
    batch: 1,
    schedule: 1,
    statement: 1,
  });
  for (const [type, count] of Object.entries(end.counts)) expect(of(type)).toHaveLength(count);
  const sum = of("movement").reduce((sum, { amount_pico }) => sum + BigInt(amount_pico), 0n);
  expect(String(sum)).toBe(of("balance")[0].balance_pico);
  const receipts = await Promise.all(of("call").map(({ receipt }) => gateway.claims(receipt)));
  const charged = of("movement").flatMap(({ generation_id }) => generation_id ?? []);
  expect(receipts.map(({ id }) => id).sort()).toEqual(charged.sort());
  expect(of("key_settings")).toMatchObject([
    { guardrails: null },
    { hash, guardrails: { max_input_chars: 9 } },
  ]);
  expect(of("schedule")).toMatchObject([{ prompt: expect.any(String), runs: [{ reply: "Hello there." }] }]);
  for (const secret of [account.key, "own-secret-0123456789"]) expect(text).not.toContain(secret);

  const dir = scratchDir();
  const fileOf = (name, json) => {
    writeFileSync(join(dir, name), JSON.stringify(json));
    return join(dir, name);
  };
  const keys = ["--keys", fileOf("keys.json", of("public_keys")[0].jwks)];
  for (const args of [
    [fileOf("statement.json", of("statement")[0])],
    ["audit", fileOf("audit.json", of("audit_page")[0])],
  ])
    expect(await runCli(["verify", ...args, ...keys])).toMatchObject({ code: 0 });
});

test("an export that is cancelled or fails saves nothing, and one lost page does not fail it", async () => {
  const page = await open(world.account, "export");
  const downloads = [];
  page.on("download", (download) => downloads.push(download));
  const secondPage = (url) => url.pathname === "/api/v1/activity" && url.searchParams.has("cursor");
  await page.route(secondPage, () => {});
  await button(page, "Download the export").click();
  await page.getByText("calls, 1,000 records so far").waitFor();
  await inspect(page, "export-busy");
  await button(page, "Cancel").click();
  await page.getByText("Cancelled. Nothing was saved.").waitFor();
  await page.route(secondPage, (route) => route.abort());
  await button(page, "Download the export").click();
  await page.getByRole("alert").getByText("could not be reached").waitFor({ timeout: 30_000 });
  expect(downloads).toEqual([]);
  await page.unrouteAll();
  await page.route(secondPage, (route) => route.abort(), { times: 1 });
  expect((await exportFrom(page)).of("call")).toHaveLength(COPIES + 3);
});

test.each([
  [
    "inference",
    () => world.app,
    2,
    [
      "balance",
      "movement",
      "wallet",
      "deposit",
      "withdrawal",
      "refund",
      "key",
      "provider_key",
      "key_settings",
      "route",
      "preset_version",
      "agent",
      "playbook",
      "agent_proofs",
      "agent_events_page",
      "team",
      "project",
      "schedule",
      "notice",
      "notice_settings",
      "statement",
      "audit_page",
    ],
  ],
  ["read", () => world.account.newKey({ scope: "read" }), COPIES + 3, ["provider_key", "schedule"]],
])(
  "a key of scope %s is refused nothing that these screens ask for",
  async (scope, keyOf, calls, left_out) => {
    const page = await open(await keyOf(), "export");
    const refused = [];
    page.on("response", (response) => response.status() >= 400 && refused.push(response.url()));
    const { head, of } = await exportFrom(page);
    expect([head.left_out, of("call").length]).toEqual([left_out, calls]);
    await page.getByRole("link", { name: "Overview" }).click();
    await poll(() => stat(page, "Calls").textContent()).toBe(calls.toLocaleString("en-US"));
    expect(await stat(page, "Budget left").allTextContents()).toEqual(scope === "read" ? [] : ["$4.98"]);
    if (scope === "inference") await inspect(page, "overview-inference");
    await page.getByRole("link", { name: "Activity" }).click();
    await poll(() => rowsOf(page, "Calls").count()).toBe(Math.min(calls, 25));
    expect(refused).toEqual([]);
  },
);
