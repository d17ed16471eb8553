// What raises a notice, and how it is read. test/features/webhooks.test.ts has how it is sent.
import { beforeAll, describe, expect, test } from "vitest";
import { startNeonBridge } from "../../cli/postgres/neon-bridge.ts";
import { periodStart } from "../../core/account/spend.ts";
import { DAY_MS, HOUR_MS, isoTime, MINUTE_MS } from "../../core/time.ts";
import { connect } from "../../db/client.ts";
import { raiseIncident } from "../../db/queries/notices.ts";
import { clientOf } from "../support/client.ts";
import { useGateway } from "../support/gateway.ts";
import { addSchedule, runSchedule } from "../support/kept.ts";
import { A_DOLLAR_A_CALL, addAlert, dataOf, noticesOf, prefer, runJob, spend } from "../support/notices.ts";
import { PROBE_WRAPPER, probeOf } from "../support/probe.ts";
import { PROVIDER_KEY } from "../support/provider.ts";
import { error } from "../support/replies.ts";

const gateway = useGateway({ wrapper: PROBE_WRAPPER });
const model = "test/a-dollar";

const skip = (ms) => probeOf(gateway).skip(ms);
const skipToNext = async (period, ms) => {
  const now = await skip(0);
  return skip(periodStart(period, periodStart(period, now) + ms) + 2 * HOUR_MS - now);
};

beforeAll(async () => {
  await gateway.offer({ ...A_DOLLAR_A_CALL, model });
  // So that no day, week or month ends unless a test ends it.
  await skipToNext("monthly", 32 * DAY_MS);
});

const credit = (account, amount_usd, reference) =>
  gateway.admin.data("POST", `/admin/accounts/${account.id}/credits`, { amount_usd, reference });

async function duringOutage(work) {
  gateway.db.isDown = true;
  await work().finally(() => {
    gateway.db.isDown = false;
  });
}

async function without(table, work) {
  await gateway.db.sql(`alter table ${table} rename to hidden`);
  await work().finally(() => gateway.db.sql(`alter table hidden rename to ${table}`));
}

/** Spends, and has the account ship its journal without reading any notice. */
const spendAndShip = async (account, dollars) => {
  await spend(account, model, dollars);
  return account.data("GET", "/api/v1/ledger");
};

describe("a spend threshold", () => {
  test("is told once in its period, at the call that reaches it, and again in the next", async () => {
    const account = await gateway.account("20");
    const alert = await addAlert(account, { kind: "threshold", window: "day", threshold_usd: 2 });
    await spend(account, model, 1);
    expect(await dataOf(account, "spend_threshold")).toEqual([]);
    await spend(account, model, 3);
    const today = isoTime(periodStart("daily", await skip(0)));
    expect(await noticesOf(account, "spend_threshold")).toMatchObject([
      {
        summary: `The account spent $2.00 in the day that began on ${today.slice(0, 10)}. The alert is at $2.00.`,
        data: { alert_id: alert.id, key_hash: null, period_start: today, spent_usd: "2", threshold_usd: "2" },
      },
    ]);
    await skip(DAY_MS);
    await spend(account, model, 2);
    expect(await dataOf(account, "spend_threshold")).toHaveLength(2);
  });

  test("that is already passed is told as it is saved, counting deleted keys and days whose sums are gone", async () => {
    const account = await gateway.account("20");
    const key = await account.newKey();
    await spend(key, model, 2);
    await account.data("DELETE", `/api/v1/keys/${key.hash}`);
    const midnight = periodStart("daily", await skip(DAY_MS));
    await spendAndShip(account, 1);
    // As retention leaves them.
    await gateway.db.sql("delete from daily_usage where day_end <= $1", isoTime(midnight));
    await gateway.db.sql(
      "insert into retention_marks values ('daily_usage.delete', $1, 1)",
      isoTime(midnight),
    );
    await addAlert(account, { kind: "threshold", window: "month", threshold_usd: "3" });
    await addAlert(account, { kind: "threshold", window: "month", threshold_usd: "3.01" });
    expect(await dataOf(account, "spend_threshold")).toMatchObject([{ spent_usd: "3", threshold_usd: "3" }]);
  });

  test("follows a key through a rotation, and counts no other's calls", async () => {
    const account = await gateway.account("20");
    const old = await account.newKey({ limit: 5 });
    await addAlert(account, { kind: "threshold", window: "week", threshold_usd: 3, key_hash: old.hash });
    await addAlert(account, { kind: "budget_pct", pct: 80, key_hash: old.hash });
    await spend(old, model, 1);
    await spend(await account.newKey({ limit: 3 }), model, 3);
    const { json } = await account.request("POST", `/api/v1/keys/${old.hash}/rotate`, { grace: "1h" });
    const key_hash = json.data.hash;
    await spend(old, model, 1);
    expect(await dataOf(account, "spend_threshold")).toEqual([]);
    await spend(clientOf(gateway.url, json.key), model, 2);
    expect(await dataOf(account, "spend_threshold")).toMatchObject([{ key_hash, spent_usd: "3" }]);
    expect(await dataOf(account, "budget_share")).toMatchObject([
      { key_hash, spent_usd: "4", budget_usd: "5" },
    ]);
    expect(await account.data("GET", "/api/v1/spend/alerts")).toMatchObject([{ key_hash }, { key_hash }]);
  });

  test("is silent while it is off, and holds at its new level once edited", async () => {
    const account = await gateway.account("20");
    const { id } = await addAlert(account, {
      kind: "threshold",
      window: "day",
      threshold_usd: 1,
      enabled: false,
    });
    await spend(account, model, 2);
    await account.data("PATCH", `/api/v1/spend/alerts/${id}`, { enabled: true, threshold_usd: 3 });
    await spend(account, model, 1);
    await account.data("PATCH", `/api/v1/spend/alerts/${id}`, { threshold_usd: 4 });
    await account.data("DELETE", `/api/v1/spend/alerts/${id}`);
    await spend(account, model, 1);
    expect(await dataOf(account, "spend_threshold")).toMatchObject([{ threshold_usd: "3" }]);
  });
});

test("a share of budget with no subject covers each key and team, and a team reads only its own", async () => {
  const account = await gateway.account("20");
  const team = await account.data("POST", "/api/v1/teams", { name: "Search", budget_usd: 4 });
  const inTeam = await account.newKey({ team_id: team.id, role: "admin", scope: "account" });
  const outside = await account.newKey({ name: "batch", limit: 2, limit_reset: "daily" });
  await addAlert(account, { kind: "budget_pct", pct: 50 });
  await spend(inTeam, model, 3);
  await spend(outside, model, 2);
  expect((await noticesOf(account, "budget_share")).map(({ summary }) => summary)).toEqual([
    "The team “Search” has reached 50% of its monthly budget: $2.00 of $4.00.",
    "The key “batch” has reached 50% of its daily budget: $1.00 of $2.00.",
  ]);
  const seen = await noticesOf(inTeam);
  expect(seen.map(({ data }) => [data.action, data.team_id])).toEqual([
    ["team.created", team.id],
    ["key.created", team.id],
    [undefined, team.id],
  ]);
  expect(JSON.stringify(seen)).not.toContain("Management key");
  expect((await outside.request("GET", "/api/v1/inbox")).status).toBe(403);
});

test("an anomaly is a day at three times the week before's average", async () => {
  const account = await gateway.account("20");
  await spend(account, model, 7);
  await skip(DAY_MS);
  await addAlert(account, { kind: "anomaly" });
  await spend(account, model, 2);
  expect(await dataOf(account, "spend_anomaly")).toEqual([]);
  await spend(account, model, 2);
  expect(await dataOf(account, "spend_anomaly")).toMatchObject([
    { spent_usd: "3", usual_usd: "1", multiplier: 3 },
  ]);
});

test("a low balance is told at each fall below its amount, and not while it stays there", async () => {
  const account = await gateway.account("4");
  await addAlert(account, { kind: "low_balance", threshold_usd: 3 });
  await spend(account, model, 3);
  await credit(account, "1", "still-low");
  await spend(account, model, 1);
  await credit(account, "2.5", "enough");
  await spend(account, model, 1);
  expect((await dataOf(account, "low_balance")).map(({ balance_usd }) => balance_usd)).toEqual(["2", "2.5"]);
});

test("a project tells at 80% with no alert, and so does one whose new budget is that far gone", async () => {
  const account = await gateway.account("20");
  const budget = (name, budget_usd) => account.data("PUT", `/api/v1/projects/${name}/budget`, { budget_usd });
  await budget("web", 5);
  await spend(account, model, 3, { "x-waybill-project": "web" });
  await spend(account, model, 1, { "x-waybill-project": "etl" });
  expect(await dataOf(account, "project_budget")).toEqual([]);
  await spend(account, model, 2, { "x-waybill-project": "web" });
  await budget("web", 6);
  await budget("etl", 1);
  expect(await dataOf(account, "project_budget")).toMatchObject([
    { project: "web", spent_usd: "4", budget_usd: "5" },
    { project: "etl", spent_usd: "1", budget_usd: "1" },
  ]);
});

describe("a shipment", () => {
  async function alerted() {
    const account = await gateway.account("10");
    const key = await account.newKey({ limit: 2, limit_reset: "daily" });
    await addAlert(account, { kind: "threshold", window: "day", threshold_usd: 3 });
    await addAlert(account, { kind: "budget_pct", pct: 100 });
    await addAlert(account, { kind: "low_balance", threshold_usd: 8 });
    await spendAndShip(account, 1);
    return { account, key };
  }
  const spendingTypes = async (account) =>
    (await noticesOf(account)).map(({ type }) => type).filter((type) => type !== "security");

  test("tells of crossings that were undone before it, in a day that has ended", async () => {
    const { account, key } = await alerted();
    const yesterday = periodStart("daily", await skip(0));
    await duringOutage(async () => {
      await spend(key, model, 2);
      await account.data("PATCH", `/api/v1/keys/${key.hash}`, { limit: 100 });
      await credit(account, "50", "refill");
      await skip(DAY_MS);
      await spend(account, model, 2);
    });
    expect(await spendingTypes(account)).toEqual(["spend_threshold", "budget_share", "low_balance"]);
    expect(await dataOf(account, "spend_threshold")).toMatchObject([{ period_start: isoTime(yesterday) }]);
    await spend(account, model, 1);
    expect(await dataOf(account, "spend_threshold")).toHaveLength(2);
  });

  test("that commits and loses its answer tells each thing once, and counts each charge once", async () => {
    const { account, key } = await alerted();
    await addAlert(account, { kind: "threshold", window: "day", threshold_usd: 4 });
    await spend(key, model, 1);
    await noticesOf(account);
    gateway.db.losesAnswers = true;
    await spend(key, model, 1);
    expect((await account.request("GET", "/api/v1/inbox")).status).toBe(503);
    gateway.db.losesAnswers = false;
    const committed = await gateway.db.sql(
      "select id from notices where account_id = $1 order by place",
      account.id,
    );
    expect((await noticesOf(account)).map(({ id }) => ({ id }))).toEqual(committed);
    expect(await spendingTypes(account)).toEqual(["spend_threshold", "budget_share", "low_balance"]);
    await spend(account, model, 1);
    expect(await dataOf(account, "spend_threshold")).toMatchObject([{ spent_usd: "3" }, { spent_usd: "4" }]);
  });

  test("goes through while notices cannot be written, and they arrive once they can", async () => {
    const { account, key } = await alerted();
    await without("notices", async () => {
      await spend(key, model, 2);
      await account.newKey({ name: "meanwhile" });
      expect(await spendAndShip(account, 0)).toHaveLength(4);
      expect((await runJob(gateway, "notice-deliveries")).failure).toBe("spool");
    });
    expect(await runJob(gateway, "notice-deliveries")).toMatchObject({
      failure: null,
      counts: { unspooled: 2 },
    });
    expect(await spendingTypes(account)).toEqual(["spend_threshold", "budget_share", "low_balance"]);
    expect((await noticesOf(account, "security")).at(-1).summary).toContain("meanwhile");
  });

  test("waits out a short fault in reading alerts, so the call that empties a balance is still told", async () => {
    const account = await gateway.account("1");
    await addAlert(account, { kind: "low_balance", threshold_usd: 1 });
    await without("spend_alerts", async () => {
      await spend(account, model, 1);
      await account.request("GET", "/api/v1/ledger");
    });
    expect(await dataOf(account, "low_balance")).toMatchObject([{ balance_usd: "0" }]);
  });

  test("that has more crossings than one can carry is split, and tells them all", async () => {
    const account = await gateway.account("30");
    const keys = await Promise.all(Array.from({ length: 26 }, () => account.newKey({ limit: 1 })));
    await gateway.db.sql(
      `insert into spend_alerts (id, account_id, kind, percent, enabled, version, created_at)
       select 'share_' || n, $1, 'budget_pct', 1 + n % 100, true, 0, now() from generate_series(1, 199) as n`,
      account.id,
    );
    await addAlert(account, { kind: "budget_pct", pct: 50 });
    await duringOutage(() => Promise.all(keys.map((key) => spend(key, model, 1))));
    expect(await spendAndShip(account, 0)).toHaveLength(27);
    const told = "select from notices where account_id = $1 and type = 'budget_share'";
    expect((await gateway.db.sql(told, account.id)).length).toBe(26 * 200);
  });

  test("goes through once alerts have been unreadable for five minutes, and the next tells what has become so", async () => {
    const account = await gateway.account("10");
    await addAlert(account, { kind: "low_balance", threshold_usd: 9 });
    await without("spend_alerts", async () => {
      await spend(account, model, 2);
      await skip(5 * MINUTE_MS);
      expect(await spendAndShip(account, 0)).toHaveLength(3);
    });
    expect(gateway.logs.join()).toContain('"task":"alerts","error":"database:42P01"');
    await spend(account, model, 2);
    expect(await dataOf(account, "low_balance")).toMatchObject([{ balance_usd: "8" }]);
  });

  test("of calls has no further statement, for an account without alerts or one whose alerts are quiet", async () => {
    const [plain, { account }] = [await gateway.account(), await alerted()];
    await gateway.expectReconciled();
    const before = gateway.db.queries.length;
    for (const one of [plain, account]) await spendAndShip(one, 1);
    const queries = gateway.db.queries.slice(before);
    expect(queries.filter((query) => query.startsWith('insert into "ledger"'))).toHaveLength(2);
    expect(queries.filter((query) => /notice_raise|spend_alerts|daily_usage|for share/.test(query))).toEqual(
      [],
    );
  });
});

test("alerts cost no call while Postgres is down, and hide no change that calls must know of", async () => {
  const [account, provider] = [await gateway.account("20"), await gateway.offer()];
  const { id } = await addAlert(account, { kind: "low_balance", threshold_usd: 1 });
  await addAlert(account, { kind: "anomaly" });
  await account.data("PATCH", `/api/v1/spend/alerts/${id}`, { threshold_usd: 2 });
  await account.data("DELETE", `/api/v1/spend/alerts/${id}`);
  // Each change dropped this isolate's copy of the settings.
  await duringOutage(async () => {
    await spend(account, model, 1);
    expect((await account.chat("nobody/nothing")).status).toBe(404);
  });

  await account.data("POST", "/api/v1/byok", { provider: provider.id, key: PROVIDER_KEY });
  await addAlert(account, { kind: "budget_pct", pct: 50 });
  expect((await account.chat(provider.model)).usage.is_byok).toBe(true);
});

test("security changes come from the journal and from Postgres alike, and top-ups have their own type", async () => {
  const account = await gateway.account("20");
  const topup = { below_usd: 1, add_usd: 2, max_per_week_usd: 2 };
  const key = await account.newKey({ name: "ci", limit: 1, topup });
  await spend(key, model, 3);
  await account.data("PATCH", `/api/v1/keys/${key.hash}`, { disabled: true });
  const { id: provider } = await gateway.offer();
  const { id } = await account.data("POST", "/api/v1/byok", { provider, key: PROVIDER_KEY });
  await account.data("PUT", "/api/v1/projects/web/budget", { budget_usd: 1 });
  await account.data("PUT", `/api/v1/keys/${key.hash}/guardrails`, { max_input_chars: 1000 });
  await account.data("DELETE", `/api/v1/keys/${key.hash}`);
  expect((await noticesOf(account)).map(({ type, summary }) => `${type}: ${summary}`)).toEqual([
    "security: The key “Management key” was created by the operator.",
    "security: The key “ci” was created by “Management key”.",
    "top_up: The key “ci” was topped up by $2.00, to $3.00.",
    "top_up: The key “ci” was not topped up: it would pass its weekly maximum.",
    "security: The key “ci” was edited by “Management key” (disabled).",
    `security: The provider key ${id} was created by “Management key”.`,
    "security: The key “ci” had its guardrails set by “Management key”.",
    "security: The key “ci” was deleted by “Management key”.",
  ]);
});

test("a price change of 1% is told to those who use the offer, even when it comes in smaller steps", async () => {
  const provider = await gateway.offer();
  const [user, other] = [await gateway.account(), await gateway.account()];
  await user.chat(provider.model);
  await spendAndShip(other, 1);
  await noticesOf(user);
  const price = (prompt) =>
    gateway.admin.data("PUT", `/admin/providers/${provider.id}`, {
      ...{ dialect: "openai", base_url: provider.url, api_key: PROVIDER_KEY },
      models: [{ id: provider.model, context_length: 1000, pricing: { prompt, completion: "0.000002" } }],
    });
  await price("0.000001009");
  expect(await dataOf(user, "price_change")).toEqual([]);
  await price("0.00000101");
  await Promise.all([runJob(gateway, "price-notices"), runJob(gateway, "price-notices")]);
  expect((await noticesOf(user, "price_change")).map(({ summary }) => summary)).toEqual([
    `${provider.model} at ${provider.id}: prompt from $1/M to $1.01/M.`,
  ]);
  expect(await dataOf(other, "price_change")).toEqual([]);

  await gateway.admin.data("PUT", "/admin/settings", { margin_bps: 500 });
  await Promise.all([runJob(gateway, "price-notices"), runJob(gateway, "price-notices")]);
  await gateway.admin.data("PUT", "/admin/settings", { margin_bps: 0 });
  expect(await dataOf(other, "price_change")).toMatchObject([
    { model, changes: [{ old_usd: "1", new_usd: "1.05" }] },
  ]);

  await skip(32 * DAY_MS);
  await price("0.000005");
  expect(await dataOf(user, "price_change")).toHaveLength(2);
});

test("a watched model is told down after five minutes without a provider, and back; a blip is not", async () => {
  const first = await gateway.offer();
  const second = await gateway.offer({ model: first.model });
  const account = await gateway.account();
  for (const name of [first.model, first.model.split("/")[1]])
    expect(await account.data("POST", "/api/v1/model-watches", { model: name })).toMatchObject({
      model: first.model,
    });
  async function after(minutes, ...statuses) {
    [first.listingStatus, second.listingStatus] = statuses;
    await skip(minutes * MINUTE_MS);
    await runJob(gateway, "probes");
    await Promise.all([runJob(gateway, "model-watches"), runJob(gateway, "model-watches")]);
    return (await dataOf(account, "model_status")).map(({ status }) => status);
  }
  await after(0, 503, 503);
  await after(1, 503, 200);
  expect(await after(5, 503, 503)).toEqual([]);
  expect(await after(5, 503, 503)).toEqual(["down"]);
  expect(await account.data("GET", "/api/v1/model-watches")).toMatchObject([{ status: "down" }]);
  expect(await after(1, 200, 503)).toEqual(["down"]);
  expect(await after(5, 200, 503)).toEqual(["down", "up"]);
  await account.data("DELETE", `/api/v1/model-watches/${first.model}`);
  expect(await account.data("GET", "/api/v1/model-watches")).toEqual([]);
});

test("a schedule's result and its failures are told by reference, and the third says that it is paused", async () => {
  const [provider, account] = [await gateway.offer(), await gateway.account()];
  const schedule = await addSchedule(account, provider.model);
  const run = await runSchedule(account, schedule);
  provider.reply = error(400);
  for (let failures = 0; failures < 3; failures++) await runSchedule(account, schedule);
  expect(await dataOf(account, "schedule_result")).toEqual([
    { schedule_id: schedule.id, run_id: run.generation_id },
  ]);
  expect((await dataOf(account, "schedule_failure")).map(({ failure, paused }) => [failure, paused])).toEqual(
    [
      ["provider_rejected", false],
      ["provider_rejected", false],
      ["provider_rejected", true],
    ],
  );
});

test("an incident is told once to each account that has opted in, and only if its batch commits", async () => {
  const [wants, other, optedOut] = [
    await gateway.account(),
    await gateway.account(),
    await gateway.account(),
  ];
  await prefer(wants, { types: { incident: { inbox: true } } });
  await prefer(optedOut, { types: { incident: { inbox: false }, weekly_summary: { inbox: true } } });
  const bridge = await startNeonBridge(gateway.db);
  const db = connect(bridge.connectionString, `${bridge.url}/sql`);
  const update = (updateNumber, status) =>
    raiseIncident(db, { incidentId: "inc_1", updateNumber, status, impact: "major", at: 1e12 });
  await db.batch(update(1, "investigating"));
  await db.batch([...update(1, "investigating"), ...update(2, "resolved")]);
  await expect(db.batch([...update(3, "investigating"), db.execute("select 1 / 0")])).rejects.toThrow();
  await bridge.close();
  expect(await noticesOf(wants, "incident")).toMatchObject([
    { timestamp: isoTime(1e12), data: { incident_id: "inc_1", update_number: 1, status: "investigating" } },
    { summary: "An incident's status is now resolved. Impact: major." },
  ]);
  expect(await gateway.db.sql("select distinct account_id from notices where type = 'incident'")).toEqual([
    { account_id: wants.id },
  ]);
  expect(await dataOf(other, "incident")).toEqual([]);
});

test("a weekly summary goes once to an account that asked for it, and not for a week without calls", async () => {
  const [account, other] = [await gateway.account("20"), await gateway.account()];
  const failing = await gateway.offer({ reply: error(500) });
  await prefer(account, { types: { weekly_summary: { inbox: true } } });
  await spend(account, model, 1);
  const monday = periodStart("weekly", await skipToNext("weekly", 7 * DAY_MS));
  await account.chat(failing.model);
  await spendAndShip(account, 2);
  await spendAndShip(other, 1);
  for (let week = 0; week < 2; week++) {
    await skip(7 * DAY_MS);
    await Promise.all([runJob(gateway, "weekly-summaries"), runJob(gateway, "weekly-summaries")]);
  }
  expect(await dataOf(account, "weekly_summary")).toEqual([
    {
      ...{ period_start: isoTime(monday), calls: 3, failed_calls: 1, tokens: 30 },
      ...{ spent_usd: "2", week_before_usd: "1" },
      top_models: [
        { model, calls: 2, spent_usd: "2" },
        { model: failing.model, calls: 1, spent_usd: "0" },
      ],
    },
  ]);
  expect(await dataOf(other, "weekly_summary")).toEqual([]);
});

describe("the inbox", () => {
  test("pages newest first, and each reader has marks of its own", async () => {
    const [account, stranger] = [await gateway.account(), await gateway.account()];
    const reader = await account.newKey({ scope: "read" });
    for (const name of ["a", "b", "c"]) await account.newKey({ name });
    const page = async (query, client = account) =>
      (await client.request("GET", `/api/v1/inbox?${query}`)).json;
    const first = await page("limit=3");
    const second = await page(`limit=3&cursor=${first.next_cursor}`);
    const ids = [...first.data, ...second.data].map(({ id }) => id);
    expect([new Set(ids).size, second.next_cursor, first.unread]).toEqual([5, null, 5]);
    expect(first.data[0].summary).toContain("“c”");

    const mark = async (body, client = account) =>
      (await client.data("POST", "/api/v1/inbox/read", body)).marked;
    expect([
      await mark({ ids }, stranger),
      await mark({ through: ids[0] }, stranger),
      await mark({ ids: [] }),
    ]).toEqual([0, 0, 0]);
    expect([await mark({ ids: [ids[0]] }), await mark({ through: ids[3] })]).toEqual([1, 2]);
    expect(await page("unread=true")).toMatchObject({
      unread: 2,
      data: [{ id: ids[1], read: false }, { id: ids[2] }],
    });
    expect([await mark(undefined, reader), await mark()]).toEqual([5, 2]);
  });

  test("leaves out a type that is switched off, after telling who switched it off", async () => {
    const account = await gateway.account();
    const { types } = await prefer(account, { types: { security: { inbox: false } } });
    expect(types).toMatchObject({ security: { inbox: false, webhook: true }, incident: { inbox: false } });
    await account.newKey();
    expect(await dataOf(account)).toMatchObject([
      { action: "key.created" },
      { action: "notices.preferences_saved", changed: ["security.inbox"] },
    ]);
  });
});

test("bad settings are refused with their cause, and nothing is saved", async () => {
  const [account, stranger] = [await gateway.account(), await gateway.account()];
  const { hash } = await stranger.newKey();
  const team = await stranger.data("POST", "/api/v1/teams", { name: "theirs" });
  const [alerts, preferences] = ["POST /api/v1/spend/alerts", "PUT /api/v1/notifications/preferences"];
  const theirs = await addAlert(stranger, { kind: "budget_pct", pct: 50 });
  const own = await addAlert(account, { kind: "budget_pct", pct: 50 });
  for (const [route, body, status, cause] of [
    [alerts, { kind: "budget" }, 400, "kind: must be one of threshold"],
    [
      alerts,
      { kind: "threshold", window: "day", threshold_usd: 0 },
      400,
      "threshold_usd: must be more than 0",
    ],
    [alerts, { kind: "budget_pct", pct: 101 }, 400, "pct"],
    [
      alerts,
      { kind: "low_balance", threshold_usd: 1, key_hash: hash },
      400,
      "key_hash: is not a known field",
    ],
    [alerts, { kind: "anomaly", key_hash: hash, team_id: team.id }, 400, "a key or a team"],
    [alerts, { kind: "anomaly", key_hash: hash }, 404, "key"],
    [alerts, { kind: "anomaly", key_hash: "" }, 404, "key"],
    [alerts, { kind: "anomaly", team_id: team.id }, 404, "team"],
    [`PATCH /api/v1/spend/alerts/${own.id}`, { window: "day" }, 400, "window: an alert of kind budget_pct"],
    [`PATCH /api/v1/spend/alerts/${theirs.id}`, { pct: 1 }, 404, "no alert"],
    ["DELETE /api/v1/spend/alerts/%00", undefined, 404, "no alert"],
    ["POST /api/v1/model-watches", { model: "nobody/nothing" }, 404, "No model"],
    ["GET /api/v1/inbox?cursor=%00", undefined, 400, "cursor"],
    [preferences, { types: { securty: { inbox: false } } }, 400, "securty"],
    [preferences, { types: { delivery_failure: { webhook: true } } }, 400, "only to the inbox"],
    [preferences, { quiet_hours: { from: "9:00", to: "09:00" } }, 400, "must not be the same"],
    [preferences, { quiet_hours: { from: "22:00", to: "24:00" } }, 400, "24-hour clock"],
    [
      preferences,
      { quiet_hours: { from: "22:00", to: "07:00", time_zone: "BST" } },
      400,
      "not a known time zone",
    ],
  ]) {
    const reply = await account.request(...route.split(" "), body);
    expect([reply.status, reply.error.message], route).toEqual([status, expect.stringContaining(cause)]);
  }
  expect(await account.data("GET", "/api/v1/spend/alerts")).toEqual([own]);
  expect((await account.data("GET", "/api/v1/notifications/preferences")).quiet_hours).toBeNull();
});

test("the limits on alerts and on watches hold against requests that race", async () => {
  const account = await gateway.account();
  await gateway.db.sql(
    `with watches as (insert into model_watches (account_id, model, created_at) select $1, n, now() from generate_series(1, 99) as n)
     insert into spend_alerts (id, account_id, kind, enabled, version, created_at)
     select 'alert_' || n, $1, 'budget_pct', false, 0, now() from generate_series(1, 199) as n`,
    account.id,
  );
  const race = async (path, bodies) =>
    (await Promise.all(bodies.map((body) => account.request("POST", path, body))))
      .map(({ status }) => status)
      .sort();
  const alerts = [1, 2, 3].map((pct) => ({ kind: "budget_pct", pct }));
  expect(await race("/api/v1/spend/alerts", alerts)).toEqual([201, 409, 409]);
  expect(await race("/api/v1/model-watches", [{ model }, { model: (await gateway.offer()).model }])).toEqual([
    201, 409,
  ]);
});
