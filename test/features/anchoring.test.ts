import { createHash } from "node:crypto";
import { decodeProtectedHeader } from "jose";
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../../core/time.ts";
import { copiesOf, copyId } from "../support/anchors.ts";
import { startGateway, useGateway } from "../support/gateway.ts";

/** The Worker, with a clock that the test can put forward. */
const wrapper = `
  import worker from "./index.js";
  export * from "./index.js";
  export default { ...worker, fetch(request, ...rest) {
    const ahead = Number(request.headers.get("clock-ahead"));
    if (ahead) Date.now = ((before) => () => before() + ahead)(Date.now);
    return worker.fetch(request, ...rest);
  } };`;

const gateway = useGateway({ wrapper, variables: { GENERATION_RETENTION: "30d" } });
const caller = {};
beforeAll(async () => {
  Object.assign(caller, await gateway.account(), { model: (await gateway.offer()).model });
});

const call = () => caller.chat(caller.model);
const start = (job) => gateway.admin.request("POST", `/admin/jobs/${job}/run`);
const run = async (job) => (await gateway.admin.data("POST", `/admin/jobs/${job}/run`)).counts;
const together = (job) => Promise.all(Array.from({ length: 4 }, () => run(job)));
const sum = (runs, name) => runs.reduce((total, counts) => total + counts[name], 0);
const proofOf = (id) => gateway.anonymous.request("GET", `/api/v1/receipts/${id}/proof`);
const entries = async (kind) =>
  (await gateway.db.sql("select entry from tlog_entries where kind = $1 order by position", kind)).map(
    ({ entry }) => JSON.parse(entry),
  );

/** Awaits `before` ahead of each of the Worker's transactions that matches. */
function intercept(pattern, before) {
  const original = gateway.db.run;
  gateway.db.run = async (queries) => {
    if (JSON.stringify(queries).match(pattern)) await before();
    return original(queries);
  };
  const end = () => Object.assign(gateway.db, { run: original, isDown: false, losesAnswers: false });
  onTestFinished(end);
  return end;
}

const sha256 = (...parts) => createHash("sha256").update(Buffer.concat(parts)).digest();
const leafOf = (text) => sha256(Buffer.of(0), Buffer.from(text));
const nodeOf = (left, right) => sha256(Buffer.of(1), left, right);

/** RFC 6962, section 2.1, sharing nothing with the gateway's code. */
function treeHash(leaves) {
  if (leaves.length === 1) return leafOf(leaves[0]);
  const split = 2 ** (31 - Math.clz32(leaves.length - 1));
  return nodeOf(treeHash(leaves.slice(0, split)), treeHash(leaves.slice(split)));
}

/** RFC 9162, section 2.1.3.2. */
function rootFrom(leaf, index, size, path) {
  let [hash, place, last] = [leafOf(leaf), index, size - 1];
  for (const sibling of path.map((hex) => Buffer.from(hex, "hex"))) {
    while (place === last && place > 0 && place % 2 === 0) [place, last] = [place >> 1, last >> 1];
    hash = place % 2 ? nodeOf(sibling, hash) : nodeOf(hash, sibling);
    [place, last] = [place >> 1, last >> 1];
  }
  return hash;
}

async function expectProved({ id, receipt }) {
  const { leaf_index, tree_size, root, hashes, log } = (await proofOf(id)).json.data;
  const [, size, logRoot] = log.checkpoint.split("\n");
  expect(rootFrom(receipt, leaf_index, tree_size, hashes).toString("hex")).toBe(root);
  expect(JSON.parse(log.entry)).toEqual({
    v: 1,
    kind: "anchor",
    at: expect.any(Number),
    sha256: root,
    size: tree_size,
  });
  expect(rootFrom(log.entry, log.index, Number(size), log.hashes).toString("base64")).toBe(logRoot);
}

/** The log's anchors are exactly the trees of the receipts, with each receipt in one. */
async function expectEachOnce() {
  const trees = await gateway.db.sql(`
    select string_agg(receipt, ' ' order by leaf_index) as leaves
    from generations left join anchor_leaves on generation_id = id
    where receipt is not null group by anchor order by anchor`);
  const expected = trees
    .map(({ leaves }) => leaves.split(" "))
    .map((leaves) => ({ sha256: treeHash(leaves).toString("hex"), size: leaves.length }));
  expect(await entries("anchor")).toMatchObject(expected);
}

describe("anchoring", () => {
  test("one run ships a receipt, and logs its key, its prices and then its anchor", async () => {
    const calls = [await call(), await call(), await call()];
    expect((await proofOf(calls[0].id)).error).toEqual((await proofOf(copyId(0))).error);
    expect((await proofOf(calls[0].id)).error.type).toBe("not_anchored");
    expect(await run("anchor")).toMatchObject({ anchors: 1, receipts: 3, receipt_key: 1, prices: 1 });
    for (const made of calls) await expectProved(made);
    expect(await gateway.db.sql("select kind from tlog_entries order by position desc limit 1")).toEqual([
      { kind: "anchor" },
    ]);
    expect(await run("anchor")).toMatchObject({ anchors: 0, receipts: 0 });
  });

  test("overlapping runs put a backlog in bounded anchors, each receipt once", async () => {
    const { id, receipt } = await call();
    await run("anchor");
    await gateway.db.sql(copiesOf(id, 1, 8500));
    expect(sum(await together("anchor"), "receipts")).toBe(8500);
    expect((await entries("anchor")).slice(-2)).toMatchObject([{ size: 8192 }, { size: 308 }]);
    for (const n of [1, 257, 8192, 8193, 8500]) await expectProved({ id: copyId(n), receipt: receipt + n });
    await expectEachOnce();
  });

  test.each([
    ["before", "isDown", 1],
    ["after", "losesAnswers", 0],
  ])("a run that dies just %s its commit leaves the next one the rest", async (_, fault, left) => {
    const made = await call();
    const recover = intercept("insert into anchor_leaves", () =>
      Object.assign(gateway.db, { [fault]: true }),
    );
    expect((await start("anchor")).status).toBe(503);
    recover();
    expect((await run("anchor")).receipts).toBe(left);
    await expectProved(made);
  });

  test("a part of the log that fails stops neither the other parts nor the anchor", async () => {
    const made = await call();
    await gateway.admin.data("PUT", "/admin/settings", {});
    intercept("price_lists", () => Promise.reject(new Error("refused")));
    expect(await gateway.admin.data("POST", "/admin/jobs/anchor/run")).toMatchObject({
      counts: { audit_heads: 1, receipts: 1 },
      failure: expect.stringMatching(/^prices:/),
    });
    await expectProved(made);
  });

  test("a receipt that commits out of turn, while its neighbours are being anchored, gets the next anchor", async () => {
    const { id, receipt } = await call();
    await caller.generation(id);
    await gateway.db.sql(copiesOf(id, 10_000, 2));
    // As if its shipment had taken its turn, and not yet committed.
    const slow = await gateway.db.sql(
      "delete from anchor_queue where generation_id = $1 returning *",
      copyId(10_000),
    );
    const end = intercept("insert into anchor_leaves", async () => {
      end();
      await gateway.db.sql("insert into anchor_queue values ($1, $2, $3)", ...Object.values(slow[0]));
    });
    expect(await run("anchor")).toMatchObject({ anchors: 2, receipts: 3 });
    for (const n of [10_000, 10_001]) await expectProved({ id: copyId(n), receipt: receipt + n });
  });

  test("a run ends although receipts keep coming", async () => {
    const { id } = await call();
    const end = intercept("insert into anchor_leaves", () => gateway.db.sql(copiesOf(id, 20_000, 5)));
    expect((await run("anchor")).receipts).toBe(1);
    end();
    expect((await run("anchor")).receipts).toBe(5);
  });

  test("one trigger asks every page of accounts to ship, and anchors although some fail", async () => {
    await gateway.db.sql(
      "insert into accounts (id, created_at) select '000broken' || n, now() from generate_series(1, 500) as n",
    );
    onTestFinished(() => gateway.db.sql("delete from accounts where id like '000broken%'"));
    intercept(/api_keys.*000broken/, () => Promise.reject(new Error("refused")));
    const made = await call();
    await gateway.stack.fire("17 * * * *");
    const [job] = await gateway.db.sql("select * from jobs where name = 'anchor'");
    expect(job).toMatchObject({ cursor: null, last_failure: "accounts" });
    expect(JSON.parse(job.last_counts)).toMatchObject({ accounts: 501, failed: 500, receipts: 1 });
    await expectProved(made);
    await expectEachOnce();
  });

  test("retention takes no receipt's place in the log, and one shipped again is not anchored again", async () => {
    const { id, receipt } = await call();
    await caller.generation(id);
    const shipAndExpire = async () => {
      await gateway.db.sql(copiesOf(id, 30_000, 1));
      await gateway.db.sql("update generations set created_at = '2020-01-01' where id = $1", copyId(30_000));
      expect((await run("retention"))["generations.delete"]).toBe(1);
    };
    await shipAndExpire().then(shipAndExpire);
    expect((await run("anchor")).receipts).toBe(2);
    await shipAndExpire();
    expect((await run("anchor")).receipts).toBe(0);
    await expectProved({ id: copyId(30_000), receipt: receipt + 30_000 });
    await expect(gateway.db.sql("delete from anchor_leaves")).rejects.toThrow("append-only");
  });
});

describe("receipt keys", () => {
  const pass = (ms) =>
    gateway.anonymous.request("GET", "/health", undefined, { headers: { "clock-ahead": ms } });
  const published = async () => (await gateway.anonymous.data("GET", "/.well-known/jwks.json")).keys;
  const kidOf = ({ receipt }) => decodeProtectedHeader(receipt).kid;
  const destroyed = async () => (await run("retention"))["signing_keys.destroy_key"];

  test("the next key is made once, is published and logged a day ahead, and takes over by the clock", async () => {
    await pass(6 * DAY_MS - HOUR_MS);
    expect(await run("key-rotation")).toEqual({ rotated: 0 });
    await pass(HOUR_MS);
    expect(sum(await together("key-rotation"), "rotated")).toBe(1);

    const [[first, next], logged] = [await published(), await entries("receipt_key")];
    expect(logged).toMatchObject(
      [first, next].map(({ kid, x }) => ({ kid, x, sha256: Buffer.from(kid, "base64url").toString("hex") })),
    );
    expect(logged[1].signs_from - logged[1].at).toBeCloseTo(86_400, -1);
    const audited = await gateway.db.sql(
      "select subject, details->>'replaces' as old from audit where action = 'receipt_key.rotated'",
    );
    expect(audited).toEqual([{ subject: next.kid, old: first.kid }]);

    await pass(DAY_MS - MINUTE_MS);
    const before = await call();
    expect(await destroyed()).toBe(0);
    intercept("signing_keys", () => Promise.reject(new Error("refused")));
    await pass(MINUTE_MS);
    expect([before, await call()].map(kidOf)).toEqual([first.kid, next.kid]);
  });

  test("the retired private half is destroyed, and its public half stays", async () => {
    const keys = await published();
    expect(await destroyed()).toBe(0);
    await pass(HOUR_MS);
    expect(await destroyed()).toBe(1);
    expect(await run("key-rotation")).toEqual({ rotated: 0 });
    expect(await gateway.db.sql("select kid from signing_keys where sealed_key is null")).toEqual([
      { kid: keys[0].kid },
    ]);
    expect(await published()).toEqual(keys);
  });

  test("with no rotation for weeks, and then one that dies, the last key lives and signs", async () => {
    const { kid } = (await published())[1];
    await pass(21 * DAY_MS);
    const recover = intercept("receipt_key.rotated", () => Object.assign(gateway.db, { isDown: true }));
    expect((await start("key-rotation")).status).toBe(503);
    recover();
    expect(await destroyed()).toBe(0);
    expect(await run("key-rotation")).toEqual({ rotated: 1 });
    expect(await destroyed()).toBe(0);
    expect(kidOf(await call())).toBe(kid);
  });

  test("a change of APP_SECRET reseals the present key and the next, and passes over the destroyed one", async () => {
    const read = () => gateway.db.sql("select kid, sealed_key from signing_keys order by serial");
    const before = await read();
    const variables = { APP_SECRET_PREVIOUS: gateway.stack.data.secrets.app_secret };
    const next = await startGateway({ database: gateway.db, variables, wrapper });
    onTestFinished(next.stop);
    const headers = { "clock-ahead": 30 * DAY_MS };
    expect((await next.admin.request("POST", "/admin/jobs/reseal/run", undefined, { headers })).status).toBe(
      200,
    );
    expect((await read()).map((key, at) => key.sealed_key === before[at].sealed_key)).toEqual([
      true,
      false,
      false,
    ]);
    expect(kidOf(await (await next.account()).chat(caller.model))).toBe(before[2].kid);

    const secretsOf = (table) =>
      gateway.db.sql(`select distinct split_part(sealed_key, '.', 2) from ${table} where sealed_key > ''`);
    expect(await secretsOf("tlog_identity")).toEqual(await secretsOf("signing_keys"));
    const checkpointOf = async ({ anonymous }) => (await anonymous.request("GET", "/tlog/checkpoint")).text;
    expect(await checkpointOf(next)).toBe(await checkpointOf(gateway));
  });
});
