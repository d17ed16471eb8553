// What raises a notice, and how it is read. spend-alerts.test.ts has the alerts, and webhooks.test.ts how one is sent.
import { describe, expect, test } from "vitest";
import { startNeonBridge } from "../../cli/postgres/neon-bridge.ts";
import { periodStart } from "../../core/account/spend.ts";
import { DAY_MS, isoTime, MINUTE_MS } from "../../core/time.ts";
import { connect } from "../../db/client.ts";
import { raiseIncident } from "../../db/queries/notices.ts";
import { model, spendAndShip, useCalendar } from "../support/calendar.ts";
import { useGateway } from "../support/gateway.ts";
import { addSchedule, runSchedule } from "../support/kept.ts";
import { addAlert, dataOf, noticesOf, prefer, runJob, spend } from "../support/notices.ts";
import { PROBE_WRAPPER } from "../support/probe.ts";
import { PROVIDER_KEY } from "../support/provider.ts";
import { error } from "../support/replies.ts";

const gateway = useGateway({ wrapper: PROBE_WRAPPER });
const { skip, skipToNext } = useCalendar(gateway);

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
