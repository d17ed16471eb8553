// The inventory is true: what is declared is what exists, and the public page says what is declared.
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { ROOT } from "../../cli/project.ts";
import { needsReview } from "../../core/inventory/declarations.ts";
import { ROUTES } from "../../functions/routes.ts";
import { bind, RATED } from "../support/courier/world.ts";
import { useGateway } from "../support/gateway.ts";
import { keepOneOfEach } from "../support/kept.ts";
import { directOhttp } from "../support/ohttp.ts";
import { BINDINGS, PROBE_WRAPPER, probeOf } from "../support/probe.ts";
import { error } from "../support/replies.ts";
import { useTokens } from "../support/tokens.ts";

const gateway = useGateway({ wrapper: PROBE_WRAPPER, variables: { GENERATION_RETENTION: "90d" } });
const world = {};

beforeAll(async () => {
  // One of each kind of object must be alive, with its tables made.
  const account = await gateway.account();
  const { model } = await gateway.offer();
  await keepOneOfEach(account, model);
  await useTokens(gateway, account, model);
  await directOhttp(gateway)(`${gateway.url}/v1/models`);
  await account.chat((await gateway.offer({ reply: error(500) })).model);
  const closers = [];
  const { slack, shows } = await bind(gateway, {}, {}, (close) => closers.push(close));
  slack.fail("chat.update", { status: 500 });
  await shows(await slack.mention("Hello"), [{ buttons: RATED }]);
  await Promise.all(closers.map((close) => close()));
  world.file = await gateway.anonymous.request("GET", "/keep/inventory.json");
  world.inventory = world.file.json;
});

const declared = (kind) =>
  world.inventory.stores
    .filter((store) => store.kind === kind)
    .flatMap(({ name, columns }) => columns.map((column) => `${name}.${column.name} ${column.type}`))
    .sort();

async function postgresColumns() {
  const rows = await gateway.db.sql(`
    select case when nspname = 'public' then '' else nspname || '.' end || relname || '.' || attname as name,
           format_type(atttypid, atttypmod) as type
    from pg_attribute join pg_class on pg_class.oid = attrelid join pg_namespace on pg_namespace.oid = relnamespace
    where relkind in ('r', 'p', 'm', 'f') and attnum > 0 and not attisdropped
      and nspname not in ('pg_catalog', 'information_schema')`);
  return rows.map(({ name, type }) => `${name} ${type}`).sort();
}

async function objectColumns() {
  const columns = new Set();
  for (const object of probeOf(gateway).allObjects()) {
    const { class_name } = BINDINGS.find(({ name }) => name === object.binding);
    for (const [key] of await object.keyValues()) columns.add(`${class_name} has the undeclared key ${key}`);
    for (const table of await object.tables()) {
      for (const { name, type } of await object.sql(`pragma table_info("${table}")`))
        columns.add(`${class_name}.${table}.${name} ${type.toLowerCase()}`);
    }
  }
  return [...columns].sort();
}

describe("the declarations", () => {
  const inPostgresWords = (column) => column.replace(", ", ",").replace(/ serial$/, " integer");

  test("are exactly the columns of a migrated database", async () => {
    expect(await postgresColumns()).toEqual(declared("postgres").map(inPostgresWords));
  });

  test("are exactly the columns of live objects, of every class", async () => {
    const alive = new Set(
      probeOf(gateway)
        .allObjects()
        .map(({ binding }) => binding),
    );
    // A Sender needs a chain, and test/features/chain-privacy.test.ts shows that it stores nothing.
    expect([...alive]).toEqual(BINDINGS.map(({ name }) => name).filter((name) => name !== "SENDERS"));
    expect(await objectColumns()).toEqual(declared("durable_object"));
  });

  test("no longer match once a column or a table is added behind their back", async () => {
    const [object] = probeOf(gateway).allObjects();
    await gateway.db.sql("alter table jobs add column prompt text");
    await object.sql("create table notes (prompt text)");
    const [inPostgres, inObjects] = [await postgresColumns(), await objectColumns()];
    await gateway.db.sql("alter table jobs drop column prompt");
    await object.sql("drop table notes");
    expect(inPostgres).toContain("jobs.prompt text");
    expect(inObjects).toContain("Account.notes.prompt text");
  });

  test("give each field one sentence, a known class, and a review if it could hold content", () => {
    const { stores, logs, classes, grains } = world.inventory;
    const fields = [...stores, ...logs].flatMap((owner) =>
      (owner.columns ?? owner.fields).map((field) => ({ ...field, path: `${owner.name}.${field.name}` })),
    );
    const failing = (isRight) => fields.filter((field) => !isRight(field)).map(({ path }) => path);
    expect(fields.length).toBeGreaterThan(100);
    expect(failing(({ holds }) => /^[A-Z][^.]*(\.[\w-][^.]*)*\.$/.test(holds))).toEqual([]);
    expect(failing((field) => field.class in classes && field.grain in grains && field.retention)).toEqual(
      [],
    );
    expect(
      failing((field) => field.review || !needsReview(field.name, field.type ?? "", field.class)),
    ).toEqual([]);
    expect(failing((field) => field.class !== "content" && field.class !== "address")).toEqual([]);
  });

  test("cover every line that is logged", () => {
    const lines = gateway.logs.map((line) => JSON.parse(line));
    expect(lines.map(({ event }) => event)).toEqual(
      expect.arrayContaining(["attempt_failed", "slack_failed"]),
    );
    for (const { event, ...fields } of lines) {
      const declaration = world.inventory.logs.find(({ name }) => name === event);
      expect(Object.keys(fields).sort()).toEqual(declaration.fields.map(({ name }) => name).sort());
    }
  });

  test("list every route that takes a body", () => {
    const takers = ROUTES.filter(({ body }) => body).map(
      ({ method, path }) => `${method.toUpperCase()} ${path}`,
    );
    const listed = world.inventory.readers.filter(({ reads }) => reads === "body").map(({ route }) => route);
    expect(listed).toEqual(takers);
  });
});

describe("/keep/inventory.json", () => {
  test("is canonical", () => {
    const sorted = (_, value) =>
      value?.constructor === Object
        ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
        : value;
    expect(world.file.text).toBe(JSON.stringify(world.inventory, sorted));
  });

  test("names the commit that was built", () => {
    const head = () => execFileSync("git", ["rev-parse", "HEAD"], { cwd: ROOT, encoding: "utf8" }).trim();
    expect(world.inventory.commit).toBe(existsSync(join(ROOT, ".git")) ? head() : null);
  });

  test("gives the retention that is configured", () => {
    const rulesOf = (table) => world.inventory.stores.find(({ name }) => name === table).retention;
    expect(world.inventory.retention).toEqual({ GENERATION_RETENTION: "90 days", AUDIT_RETENTION: "keep" });
    expect(rulesOf("generations")).toMatchObject([{ kind: "delete", after_seconds: 7_776_000 }]);
    expect(rulesOf("audit")).toMatchObject([{ kind: "purge_chain", after_seconds: null }]);
  });
});

test("/keep shows the summary, then the file's hash, then every store, reader and log", async () => {
  const { text, headers } = await gateway.anonymous.request("GET", "/keep");
  const { stores, logs, readers } = world.inventory;
  const sha256 = createHash("sha256").update(world.file.bytes).digest("hex");
  const places = ["No store or log holds a readable prompt or answer.", sha256, "<table>"].map((part) =>
    text.indexOf(part),
  );
  expect(headers.get("content-type")).toBe("text/html; charset=utf-8");
  expect(places).not.toContain(-1);
  expect(places).toEqual(places.toSorted((a, b) => a - b));
  for (const { name, route } of [...stores, ...logs, ...readers])
    expect(text).toContain(`<code>${name ?? route}</code>`);
  for (const limit of ["plain text in the Worker", "under its own policy", "network logs", "last 30 days"])
    expect(text).toContain(limit);
});
