import { describe, expect, test } from "vitest";
import { periodStart } from "../../core/account/spend.ts";
import { DAY_MS, isoTime, MINUTE_MS } from "../../core/time.ts";
import { model, spendAndShip, useCalendar } from "../support/calendar.ts";
import { clientOf } from "../support/client.ts";
import { useGateway } from "../support/gateway.ts";
import { addAlert, dataOf, noticesOf, runJob, spend } from "../support/notices.ts";
import { PROBE_WRAPPER } from "../support/probe.ts";
import { PROVIDER_KEY } from "../support/provider.ts";

const gateway = useGateway({ wrapper: PROBE_WRAPPER });
const { skip } = useCalendar(gateway);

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
