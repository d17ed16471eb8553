import { setTimeout as sleep } from "node:timers/promises";
import { getTableColumns, getTableName, sql } from "drizzle-orm";
import { pgTable, text } from "drizzle-orm/pg-core";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { startNeonBridge } from "../../cli/postgres/neon-bridge.ts";
import { field, lifetimeMs } from "../../core/inventory/declarations.ts";
import { DAY_MS, isoTime, MINUTE_MS } from "../../core/time.ts";
import { connect } from "../../db/client.ts";
import { declareTable } from "../../db/declare.ts";
import { TABLES } from "../../db/inventory.ts";
import { generations } from "../../db/schema/calls.ts";
import { instant } from "../../db/schema/columns.ts";
import { courierFeedback } from "../../db/schema/courier.ts";
import { runRetention, timedRules } from "../../services/retention/engine.ts";
import { runCli } from "../support/cli.ts";
import { useGateway } from "../support/gateway.ts";
import { appendAged, insertSample } from "../support/rows.ts";

const LIFETIMES = { GENERATION_RETENTION: 30 * DAY_MS, AUDIT_RETENTION: 2 * DAY_MS };
const gateway = useGateway({ variables: { GENERATION_RETENTION: "30d", AUDIT_RETENTION: "48h" } });

const runJob = () => gateway.admin.data("POST", "/admin/jobs/retention/run");
const tick = () => gateway.stack.fire("* * * * *");
const statusOf = async (job) =>
  (await gateway.admin.data("GET", "/admin/jobs")).find(({ name }) => name === job);
const count = async (rows) => Number((await gateway.db.sql(`select count(*) from ${rows}`))[0].count);

async function rowAged(rule, ageMs) {
  if (rule.kind !== "purge_chain")
    return insertSample(gateway.db, rule.table, { [rule.from.name]: isoTime(Date.now() - ageMs) });
  const table = getTableName(rule.table);
  await appendAged(gateway.db, `aged-${ageMs}`, [ageMs], table);
  return async () => (await gateway.db.sql(`select * from ${table} where chain = $1`, `aged-${ageMs}`))[0];
}

const RULES = timedRules(TABLES).map(({ rule }) => rule);

function emptiedBy(rule) {
  const columns = rule.kind === "destroy_key" ? [rule.key] : rule.columns;
  return columns && Object.fromEntries(columns.map(({ name }) => [name, null]));
}

async function expectBoundary(rule, run) {
  const lifetime = lifetimeMs(rule.after, LIFETIMES);
  // The row inside must not come due while later tests count what is due.
  const margin = lifetime >= DAY_MS ? 15 * MINUTE_MS : MINUTE_MS;
  const [inside, past] = [await rowAged(rule, lifetime - margin), await rowAged(rule, lifetime + 1)];
  const before = { inside: await inside(), past: await past() };
  expect([before.inside, before.past]).not.toContain(undefined);

  expect((await run()).counts[rule.id]).toBe(1);
  // A table's earlier rule may have emptied some columns by this age.
  const earlier = RULES.filter((other) => other.from === rule.from && other.after < rule.after);
  expect(await inside()).toEqual({ ...before.inside, ...Object.assign({}, ...earlier.map(emptiedBy)) });
  expect(await past()).toEqual(emptiedBy(rule) && { ...before.past, ...emptiedBy(rule) });
  expect((await run()).counts[rule.id]).toBe(0);
}

/** Copies of a sample row, each older than the lifetime. */
function addOldGenerations(rows, prefix) {
  const own = { id: `'${prefix}' || n`, created_at: "now() - interval '31 days' - n * interval '1 second'" };
  const columns = Object.values(getTableColumns(generations)).map(({ name }) => name);
  return gateway.db.sql(`insert into generations (${columns}) select ${columns.map((name) => own[name] ?? name)}
    from (select * from generations where id like 'sample-%' limit 1) as sample, generate_series(1, ${rows}) as n`);
}

describe("a row just inside its lifetime stays, and one just past it goes", () => {
  test.each(RULES.map((rule) => [rule.id, rule]))("%s", (_, rule) => expectBoundary(rule, runJob));

  // Made-up keys have no pools, which real ones are made with.
  afterAll(() => gateway.db.sql("delete from token_keys"));

  test("a row that no rule names stays, however old", async () => {
    const old = isoTime(Date.now() - 3650 * DAY_MS);
    const keys = TABLES.find(({ store }) => store.name === "api_keys").table;
    const key = await insertSample(gateway.db, keys, { created_at: old, updated_at: old, deleted_at: null });
    const before = await key();
    await runJob();
    expect(await key()).toEqual(before);
  });

  test("a vote stays, however old and with no thread left", async () => {
    const old = isoTime(Date.now() - 3650 * DAY_MS);
    const vote = await insertSample(gateway.db, courierFeedback, { first_at: old, voted_at: old });
    await runJob();
    await gateway.admin.data("POST", "/admin/jobs/courier-sweep/run");
    expect(await vote()).toMatchObject({ user_id: expect.stringContaining("sample-") });
  });
});

describe("the kinds of rule that tables can declare", () => {
  const batches = pgTable("test_batches", {
    id: text("id"),
    state: text("state"),
    dataKey: text("data_key"),
    endedAt: instant("ended_at"),
  });
  const lines = pgTable("test_lines", { id: text("id"), batchId: text("batch_id") });
  const plain = field("code", "A code.");
  const declared = (rule) =>
    declareTable(batches, {
      holds: "Batches.",
      grain: "unrelated",
      retention: [{ ...rule, from: batches.endedAt, after: DAY_MS }],
      columns: { id: plain, state: plain, dataKey: plain, endedAt: plain },
    });
  const heldBy = { condition: sql`${batches.state} = 'running'`, says: "it is running" };
  const FAMILY = declared({
    kind: "delete_with_children",
    key: batches.id,
    children: [lines.batchId],
    heldBy,
  });
  const KEY = declared({ kind: "destroy_key", key: batches.dataKey });
  const world = {};
  const run = (table) =>
    runRetention({ db: world.db, tables: [table], lifetimes: LIFETIMES, now: Date.now() });

  beforeAll(async () => {
    await gateway.db.sql(
      "create table test_batches (id text primary key, state text, data_key text, ended_at timestamptz)",
    );
    await gateway.db.sql(
      "create table test_lines (id text primary key, batch_id text references test_batches)",
    );
    const bridge = await startNeonBridge(gateway.db);
    world.db = connect(bridge.connectionString, `${bridge.url}/sql`);
    return bridge.close;
  });

  test.each([
    ["delete_with_children", FAMILY],
    ["destroy_key", KEY],
  ])("%s acts just past its lifetime", (_, table) =>
    expectBoundary(timedRules([table])[0].rule, () => run(table)),
  );

  async function family(state, endedAt = isoTime(Date.now() - 2 * DAY_MS)) {
    const { id } = await (await insertSample(gateway.db, batches, { state, ended_at: endedAt }))();
    for (let line = 0; line < 3; line++) await insertSample(gateway.db, lines, { batch_id: id });
    const size = async () => [
      await count(`test_batches where id = '${id}'`),
      await count(`test_lines where batch_id = '${id}'`),
    ];
    return { id, size };
  }

  test("a parent goes with its children, unless it is live or has not ended", async () => {
    const families = [await family("done"), await family("running"), await family("done", null)];
    expect((await run(FAMILY)).counts["test_batches.delete_with_children.test_lines"]).toBe(3);
    expect(await Promise.all(families.map(({ size }) => size()))).toEqual([
      [0, 0],
      [1, 3],
      [1, 3],
    ]);
  });

  test("if the parent cannot go, its children stay too", async () => {
    const { id, size } = await family("done");
    await gateway.db.sql("create table test_pins (batch_id text references test_batches)");
    await gateway.db.sql("insert into test_pins values ($1)", id);
    expect(await run(FAMILY)).toMatchObject({
      failed: ["test_batches.delete_with_children"],
      backlog: 1,
      hasMore: false,
    });
    expect(await size()).toEqual([1, 3]);
  });
});

describe("a backlog", () => {
  beforeAll(() => insertSample(gateway.db, generations, { receipt: null }));

  test("of 100,000 rows drains in five ticks of 20,000 while calls go on", { timeout: 180_000 }, async () => {
    const [account, { model }] = [await gateway.account(), await gateway.offer()];
    // In parts, since the embedded database stops this process while it works.
    for (let part = 0; part < 10; part++)
      await addOldGenerations(10_000, `old-${part}-`).then(() => sleep(0));
    const statements = gateway.db.queries.length;

    for (const left of [80_000, 60_000, 40_000, 20_000, 0]) {
      let isTicking = true;
      const ticked = tick().finally(() => {
        isTicking = false;
      });
      const statuses = new Set();
      while (isTicking) statuses.add((await account.chat(model)).status);
      await ticked;
      expect([...statuses]).toEqual([200]);
      expect(await count("generations where id like 'old-%'")).toBe(left);
      expect(await statusOf("retention")).toMatchObject({
        backlog: left,
        last_counts: { "generations.delete": 20_000 },
      });
    }
    const deletes = gateway.db.queries
      .slice(statements)
      .filter((query) => query.includes('delete from "generations"'));
    expect(deletes).toHaveLength(100);
  });

  test("is shared by runs that overlap, and each row is counted once", async () => {
    await addOldGenerations(4500, "shared-");
    const runs = await Promise.all([runJob(), runJob(), runJob()]);
    expect(runs.map(({ failure }) => failure)).toEqual([null, null, null]);
    expect(runs.reduce((sum, { counts }) => sum + counts["generations.delete"], 0)).toBe(4500);
    expect(await count("generations where id like 'shared-%'")).toBe(0);
  });

  test("is shown by `waybill retention --dry-run`, and taken without the flag", async () => {
    await addOldGenerations(7, "shown-");
    const command = async (...flags) =>
      (await runCli(["retention", "--data", gateway.dataDir, ...flags])).stdout.join("\n");
    expect(await command("--dry-run")).toMatch(
      /generations\.delete +7 due +Deleted 30 days after created_at/,
    );
    expect(await count("generations where id like 'shown-%'")).toBe(7);
    expect(await command()).toMatch(/generations\.delete +7 done/);
    expect(await count("generations where id like 'shown-%'")).toBe(0);
  });
});

describe("a failure", () => {
  async function without(table, work) {
    await gateway.db.sql(`alter table ${table} rename to hidden`);
    await work().finally(() => gateway.db.sql(`alter table hidden rename to ${table}`));
  }

  test("of one rule is reported, and the later rules still run", () =>
    without("generations", async () => {
      const { rule } = timedRules(TABLES).find(({ rule }) => rule.id === "offer_health.delete");
      const stale = await rowAged(rule, 8 * DAY_MS);
      await tick();
      expect(await stale()).toBeUndefined();
      expect((await statusOf("retention")).last_failure).toBe("rules:generations.delete");
    }));

  test("of one job is reported, and the later jobs still run", () =>
    without("accounts", async () => {
      await gateway.stack.fire("*/10 * * * *");
      for (const job of ["hold-expiry", "journal-backstop"]) {
        expect(await statusOf(job)).toMatchObject({
          running: false,
          last_failure: "database:42P01",
          last_run_at: expect.any(String),
          last_duration_ms: expect.any(Number),
        });
      }
    }));
});
