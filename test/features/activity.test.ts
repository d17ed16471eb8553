import { readFileSync } from "node:fs";
import { OpenRouter } from "@openrouter/sdk";
import fc from "fast-check";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { startNeonBridge } from "../../cli/postgres/neon-bridge.ts";
import { OUTCOMES } from "../../core/activity/outcome.ts";
import { LANES } from "../../core/lanes/lanes.ts";
import { DAY_MS, dayOf, HOUR_MS, isoTime } from "../../core/time.ts";
import { connect } from "../../db/client.ts";
import { shipEntries } from "../../db/queries/journal.ts";
import { entryOf, readAll, steadyDay } from "../support/activity.ts";
import { eventually, startGateway } from "../support/gateway.ts";
import { PROVIDER_KEY } from "../support/provider.ts";
import { breakOff, delta, error, hang, ROLE, stream } from "../support/replies.ts";
import { newCallId } from "../support/statements.ts";
import { TOKEN_PICO, useTokens } from "../support/tokens.ts";

const SEED = Number(process.env.SEED ?? 1);
const TODAY = await steadyDay();
/** Ten prompt tokens at $1 a million, and five at $2. */
const CALL_PICO = "20000000";

// Made-up history is shipped past the Account object, so these books are not reconciled with it at the end.
const gateway = {};
const world = { seq: 0 };

beforeAll(async () => {
  Object.assign(gateway, await startGateway({ variables: { GENERATION_RETENTION: "40d" } }));
  // Days are in UTC, whatever zone the database is in.
  await gateway.db.sql("set time zone 'Asia/Kathmandu'");
  world.bridge = await startNeonBridge(gateway.db);
  world.db = connect(world.bridge.connectionString, `${world.bridge.url}/sql`);
  world.offer = await gateway.offer();
});
afterAll(() => world.bridge.close().then(gateway.stop));

const list = (client, query = "") => readAll(client, `/api/v1/activity?${query}`);
const insights = (client, query = "") => client.data("GET", `/api/v1/insights?${query}`);
const hashOf = (number) => String(number).padStart(64, "0");

function callOf(more) {
  const usual = { key: hashOf(1), model: "m", provider: "p", lane: "public", outcome: "complete", pico: 7n };
  return { id: newCallId(), at: TODAY - HOUR_MS, ...usual, ...more };
}

/** Under numbers below the journal's. */
const entriesOf = (calls) => calls.map((call) => entryOf(--world.seq, call));

async function ship(account, calls, entries = entriesOf(calls)) {
  // A read ships the account's credit, without which Postgres would refuse a charge.
  await account.data("GET", "/api/v1/ledger?limit=1");
  await shipEntries(world.db, account.id, entries);
}

describe("real calls", () => {
  beforeAll(async () => {
    world.account = await gateway.account();
    world.key = await world.account.newKey({ name: "=1+1" });
    const begun = [ROLE, delta({ content: "Hello" })];
    const [failing, breaking, hanging] = [
      await gateway.offer({ reply: error(500) }),
      await gateway.offer({ reply: stream(...begun, breakOff) }),
      await gateway.offer({ reply: stream(...begun, hang) }),
    ];
    await world.account.chat(failing.model);
    await world.account.chat(breaking.model, { stream: true });
    const leave = new AbortController();
    const body = { model: hanging.model, messages: [{ role: "user", content: "Hi" }], stream: true };
    const response = await world.account.send("POST", "/v1/chat/completions", body, { signal: leave.signal });
    await response.body.getReader().read();
    leave.abort();
    await eventually(() => world.account.generation(response.headers.get("x-receipt-id")));
    world.call = await world.key.chat(world.offer.model);
  });

  test("are listed at once, newest first, and each outcome finds its own", async () => {
    const calls = await list(world.account);
    expect(calls.map(({ outcome }) => outcome)).toEqual(["complete", "cancelled", "broken", "unserved"]);
    expect(calls[0]).toMatchObject({
      id: world.call.id,
      key_name: "=1+1",
      provider: world.offer.id,
      prompt_tokens: 10,
      completion_tokens: 5,
      cost_pico: CALL_PICO,
      attempts: [{ code: "ok", status: 200 }],
    });
    expect(calls[0]).not.toHaveProperty("receipt");
    for (const call of calls) expect(await list(world.account, `outcome=${call.outcome}`)).toEqual([call]);
    const withReceipt = { ...calls[0], receipt: world.call.receipt };
    expect(await list(world.key, "receipts=true")).toEqual([withReceipt]);
    expect(await world.key.data("GET", `/api/v1/activity/${world.call.id}`)).toEqual(withReceipt);
  });

  test("add up to the account's usage, and the ledger to its balance", async () => {
    const { usage_pico, balance_pico } = await world.account.credits();
    const { total, runway, by_day } = await insights(world.account);
    expect(total).toMatchObject({ calls: 4, unserved: 1, cost_pico: usage_pico });
    expect(by_day).toHaveLength(30);
    expect(runway).toMatchObject({
      balance_pico,
      spent_pico: usage_pico,
      daily_pico: usage_pico,
      days: 3650,
    });
    const ledger = await readAll(world.account, "/api/v1/ledger?limit=2");
    expect(ledger.map(({ kind }) => kind)).toEqual(["credit", "charge", "charge", "charge"]);
    expect(String(ledger.reduce((sum, { amount_pico }) => sum + BigInt(amount_pico), 0n))).toBe(balance_pico);
  });

  test("of other keys are hidden from an inference key, and so is the balance", async () => {
    const { hash } = await world.account.data("GET", "/api/v1/key");
    expect(await insights(world.key)).toMatchObject({
      total: { calls: 1, cost_pico: CALL_PICO },
      by_key: [{ key_hash: world.key.hash, key_name: "=1+1" }],
      runway: null,
    });
    expect((await insights(world.key, `key=${hash}`)).total.calls).toBe(0);
    expect(await list(world.key, `key=${hash}`)).toEqual([]);
    const today = `/api/v1/activity?date=${dayOf(Date.now())}`;
    expect(await world.key.data("GET", today)).toHaveLength(1);
    expect(await world.key.data("GET", `${today}&api_key_hash=${hash}`)).toEqual([]);
  });

  test("come as CSV pages that join into one file", async () => {
    const csv = (query) => world.account.request("GET", `/api/v1/activity?format=CSV&${query}`);
    const first = await csv("limit=3");
    const second = await csv(`limit=3&cursor=${first.headers.get("x-next-cursor")}`);
    expect(second.headers.has("x-next-cursor")).toBe(false);
    expect(first.text + second.text).toBe((await csv("limit=4")).text);
    const [names, cells] = first.text.split("\r\n").map((line) => line.split(","));
    expect(Object.fromEntries(names.map((name, index) => [name, cells[index]]))).toMatchObject({
      "\ufeffid": world.call.id,
      key_name: "'=1+1",
      cost_usd: "0.00002",
      cached: "false",
    });
  });
});

test("a call on an own key is summed apart from charges, and a cached one is free", async () => {
  const account = await gateway.account();
  const ask = () => account.chat(world.offer.model, { cache: { mode: "exact" } });
  await account.chat(world.offer.model);
  await account.data("POST", "/api/v1/byok", { provider: world.offer.id, key: PROVIDER_KEY });
  await ask();
  await ask();
  expect(await list(account)).toMatchObject([
    { cached: true, cost_pico: "0", byok_pico: null },
    { cached: false, cost_pico: "0", byok_pico: CALL_PICO },
    { cached: false, cost_pico: CALL_PICO, byok_pico: null },
  ]);
  expect(await insights(account)).toMatchObject({
    total: { calls: 3, prompt_tokens: 30, cost_pico: CALL_PICO, byok_pico: CALL_PICO },
    runway: { spent_pico: CALL_PICO },
  });
});

test("another account finds nothing, even by a call's id or a key's hash", async () => {
  const [owner, other] = [await gateway.account(), await gateway.account()];
  const call = callOf();
  await ship(owner, [call]);
  for (const query of ["", `key=${call.key}`, "model=m"]) {
    expect([(await list(owner, query)).length, (await list(other, query)).length]).toEqual([1, 0]);
    expect((await insights(other, query)).total.calls).toBe(0);
  }
  expect((await other.request("GET", `/api/v1/activity/${call.id}`)).status).toBe(404);
});

test.each(["activity", "insights"])(
  "%s refuses an API key as a filter, and does not repeat it",
  async (route) => {
    const account = await gateway.account();
    for (const name of ["model", "provider", "key"]) {
      const { status, text } = await account.request("GET", `/api/v1/${route}?${name}=${account.key}`);
      expect([status, text.includes(account.key)], name).toEqual([400, false]);
    }
  },
);

test.each([
  "meta-llama/llama-4-maverick-17b-128e-instruct:free",
  "ft:gpt-4o-mini-2024-07-18:acme:support:9xK2mQ7b",
  "us.anthropic.claude-sonnet-4-5-20250929-v1:0",
  "m".repeat(200),
])("the model %s can be a filter", async (model) => {
  const account = await gateway.account();
  await ship(account, [callOf({ model }), callOf()]);
  expect(await list(account, `model=${model}`)).toMatchObject([{ model }]);
});

test.each(["=", "+", "-", "@", "\t"])("a CSV cell that starts with %j stays text", async (sign) => {
  const account = await gateway.account();
  await ship(account, [callOf({ model: `${sign}SUM(1)` })]);
  expect((await account.request("GET", "/api/v1/activity?format=csv")).text).toContain(`,'${sign}SUM(1),`);
});

test("any history, shipped with repeats, sums to its ledger and is found by any filters", async () => {
  const facets = {
    key: fc.constantFrom(...[1, 2, 3].map(hashOf)),
    model: fc.constantFrom("a/x", "a/y", "b"),
    provider: fc.constantFrom("p", "q"),
    lane: fc.constantFrom(...LANES),
    outcome: fc.constantFrom(...OUTCOMES),
  };
  // Few moments, so that calls share them, and on both sides of midnights.
  const moment = fc
    .tuple(fc.integer({ min: 1, max: 5 }), fc.constantFrom(-1, 0, 1, 9 * HOUR_MS))
    .map(([days, ms]) => TODAY - days * DAY_MS + ms);
  const call = fc.record({ ...facets, at: moment, pico: fc.bigInt(0n, 2n ** 60n), prompt: fc.nat(2 ** 30) });
  const rarely = (value) => fc.oneof(value, fc.constant(undefined), fc.constant(undefined));
  const filters = fc.record(
    Object.fromEntries(Object.entries(facets).map(([name, of]) => [name, rarely(of)])),
  );
  const search = fc.tuple(filters, rarely(moment), rarely(moment), fc.integer({ min: 1, max: 9 }));
  const sum = (calls, name) => String(calls.reduce((total, call) => total + BigInt(call[name]), 0n));
  const history = fc.array(call, { minLength: 20, maxLength: 80, size: "max" });

  async function check(drawn, searches) {
    const account = await gateway.account("999999999");
    const entries = entriesOf(drawn.map(callOf));
    for (const part of [entries.slice(0, 15), entries.slice(5), entries]) await ship(account, [], part);
    const calls = entries
      .map(({ change: { generation: made } }, index) => ({
        ...drawn[index],
        ...{ id: made.id, provider: made.provider, pico: made.costPico },
      }))
      .sort((a, b) => b.at - a.at || (a.id < b.id ? 1 : -1));

    const all = await insights(account);
    const charges = (await readAll(account, "/api/v1/ledger?limit=50")).filter(
      ({ kind }) => kind === "charge",
    );
    const charged = (isIn) => String(-BigInt(sum(charges.filter(isIn), "amount_pico")));
    for (const { day, cost_pico } of all.by_day)
      expect(cost_pico).toBe(charged(({ created_at }) => created_at.startsWith(day)));
    for (const { key_hash, daily_pico } of all.by_key) {
      const onDay = ({ day }) =>
        charged((row) => row.key_hash === key_hash && row.created_at.startsWith(day));
      expect(daily_pico).toEqual(all.by_day.map(onDay));
    }
    for (const rows of [[all.total], all.by_model, all.by_key, all.by_provider]) {
      const sums = ["cost_pico", "calls", "prompt_tokens"].map((name) => sum(rows, name));
      expect(sums).toEqual([charged(Boolean), String(calls.length), sum(calls, "prompt")]);
    }

    for (const [filter, from, to, limit] of searches) {
      const given = Object.entries(filter).filter(([, value]) => value);
      const matches = calls.filter((call) => given.every(([name, value]) => call[name] === value));
      const query = new URLSearchParams([...given, ["limit", limit]]);
      expect((await insights(account, query)).total.cost_pico).toBe(sum(matches, "pico"));
      const [start = 0, end = TODAY] = from >= to ? [to] : [from, to];
      if (start) query.set("from", isoTime(start));
      query.set("to", isoTime(end));
      const inSpan = matches.filter(({ at }) => at >= start && at < end);
      expect((await list(account, query)).map(({ id }) => id)).toEqual(inSpan.map(({ id }) => id));
    }
  }
  const searches = fc.array(search, { minLength: 10, maxLength: 10 });
  await fc.assert(fc.asyncProperty(history, searches, check), { seed: SEED, numRuns: 8, endOnFailure: true });
});

test("a day as `to` is included whole, and a time's zone counts", async () => {
  const account = await gateway.account();
  const day = TODAY - 3 * DAY_MS;
  await ship(
    account,
    [-1, 0, DAY_MS - 1, DAY_MS].map((ms) => callOf({ at: day + ms, prompt: ms + 1 })),
  );
  const found = async (query) => (await list(account, query)).map(({ prompt_tokens }) => prompt_tokens - 1);
  expect(await found(`from=${dayOf(day)}&to=${dayOf(day)}`)).toEqual([DAY_MS - 1, 0]);
  expect(await found(`to=${dayOf(day)}T02:00:00%2B02:00`)).toEqual([-1]);
});

test("past the 100 dearest models the rest are one row, and the 5 dearest have their days", async () => {
  const account = await gateway.account();
  await ship(
    account,
    Array.from({ length: 103 }, (_, n) => callOf({ model: `m${n}`, pico: BigInt(n) })),
  );
  const { by_model } = await insights(account);
  expect(
    by_model
      .filter(({ daily_pico }) => daily_pico)
      .map(({ model }) => model)
      .join(),
  ).toBe("m102,m101,m100,m99,m98");
  expect(by_model.slice(100)).toMatchObject([{ model: null, calls: 3, cost_pico: "3" }]);
});

test("OpenRouter's SDK gets the 30 days before today, by model and provider", async () => {
  const account = await gateway.account();
  const ago = (days) => TODAY - days * DAY_MS;
  const spent = { pico: 250_000_000_000n, prompt: 3, completion: 4 };
  await ship(account, [
    ...[31, 30, 1, 1, 0].map((days) => callOf({ at: ago(days), ...spent })),
    callOf({ at: ago(1), outcome: "unserved" }),
  ]);
  const { analytics } = new OpenRouter({ apiKey: account.key, serverURL: `${gateway.url}/api/v1` });
  expect((await analytics.getUserActivity()).data).toMatchObject([
    { date: dayOf(ago(1)), model: "m", providerName: "p", requests: 2, usage: 0.5, completionTokens: 8 },
    { date: dayOf(ago(30)), requests: 1 },
  ]);
  const oneDay = { date: dayOf(ago(30)), apiKeyHash: hashOf(1), groupBy: "workspace" };
  expect((await analytics.getUserActivity(oneDay)).data).toMatchObject([{ workspaceId: account.id }]);
});

test("the runway leaves out what is over a week old", async () => {
  const account = await gateway.account();
  await ship(
    account,
    [TODAY - 7 * DAY_MS, TODAY - 7 * DAY_MS - 1].map((at) => callOf({ at })),
  );
  expect((await insights(account)).runway.spent_pico).toBe("7");
});

test("blind tokens shorten their buyer's runway, and their calls are in nobody's sums", async () => {
  const account = await gateway.account();
  const { id } = await useTokens(gateway, account, world.offer.model);
  await eventually(async () =>
    expect(await gateway.db.sql("select 1 from generations where id = $1", id)).toHaveLength(1),
  );
  expect(await insights(account)).toMatchObject({
    total: { calls: 0 },
    runway: { spent_pico: String(TOKEN_PICO) },
  });
  expect(await gateway.db.sql("select * from daily_usage where account_id like 'pool%'")).toEqual([]);
});

test("the migration fills in the same sums as the trigger has kept", async () => {
  const sums = () => gateway.db.sql("select * from daily_usage order by 1, 2, 3, 4, 5, 6, 7");
  const kept = await sums();
  await gateway.db.sql("delete from daily_usage");
  const migration = readFileSync("db/migrations/0022_daily_usage.sql", "utf8");
  await gateway.db.sql(migration.split("--> statement-breakpoint").at(-1));
  expect(kept.length).toBeGreaterThan(100);
  expect(await sums()).toEqual(kept);
});

test("retention takes a day's sums only after its calls, so a filter finds every call that is left", async () => {
  const account = await gateway.account();
  const edge = Date.now() - 40 * DAY_MS;
  const calls = [edge + 60_000, edge - 1, edge - DAY_MS].map((at) => callOf({ at }));
  await ship(account, calls);
  await gateway.admin.data("POST", "/admin/jobs/retention/run");
  expect(await list(account, "model=m&limit=1")).toMatchObject([{ id: calls[0].id }]);
  expect(await insights(account, `from=${dayOf(edge - 2 * DAY_MS)}`)).toMatchObject({
    kept_from: dayOf(edge),
    total: { calls: 2 },
  });
});

test.each([
  ["activity?from=yesterday", "from: must be a UTC day"],
  ["activity?from=2026-02-30", "from: must be a UTC day"],
  ["activity?from=2026-01-01T00:00:00", "with a zone"],
  ["activity?from=2026-01-02&to=2026-01-01", "to: the period must end after"],
  ["activity?cursor=1_x", "cursor: must be a next_cursor"],
  ["activity?limit=1001", "limit:"],
  ["activity?key=sk-wb-v1-abc", "key: must be a key's hash"],
  ["activity?date=2026-01-01&model=m", "date: asks for OpenRouter's daily sums"],
  ["activity?user_id=u", "user_id: cannot filter"],
  ["insights?from=2024-01-01&to=2025-01-01", "367 days"],
  ["insights?from=2026-01-02&to=2026-01-01", "from: is after the last day"],
  ["ledger?cursor=x", "cursor: must be a next_cursor"],
])("%s is refused in words", async (path, words) => {
  const { status, error } = await world.account.request("GET", `/api/v1/${path}`);
  expect([status, error.message]).toEqual([400, expect.stringContaining(words)]);
});
