import { createHash } from "node:crypto";
import { describe, expect, onTestFinished, test } from "vitest";
import { PublicLog } from "../../cli/gateway/public-log.ts";
import { findHead } from "../../core/audit/heads.ts";
import { checkCheckpoint, openEntry } from "../../core/proofs/log.ts";
import { verdictOf } from "../../core/proofs/report.ts";
import { openCheckpoint } from "../../core/tlog/checkpoint.ts";
import { leafHash } from "../../core/tlog/merkle.ts";
import { KEY_TYPES, parseKey } from "../../core/tlog/note.ts";
import { buildTree } from "../../core/tlog/tiles.ts";
import { startGateway, useGateway } from "../support/gateway.ts";

const gateway = useGateway({ variables: { LOG_ORIGIN: "gateway.example/tlog" } });

const get = (path) => gateway.anonymous.request("GET", `/tlog/${path}`);
const publish = () => gateway.admin.request("POST", "/admin/jobs/tlog/run");
const logKey = async () => (await get("key")).text.trim();
const open = async (note) => openCheckpoint(note, parseKey(await logKey(), KEY_TYPES.signature));
const newest = async () => open((await get("checkpoint")).text);

/** Stands for price lists that isolates have stored, which is the quickest way to many entries. */
const addLists = (count) =>
  gateway.db.sql(
    `insert into price_lists select encode(sha256(random()::text::bytea), 'hex'), 1, now() from generate_series(1, ${count})`,
  );

test("an empty log has a signed checkpoint, under the operator's name", async () => {
  const { text, headers } = await get("checkpoint");
  expect(text).toMatch(
    /^gateway\.example\/tlog\n0\n47DEQpj8HBSa\+\/TImW\+5JCeuQeRkm5NMpJWZG3hSuFU=\n\n— gateway/,
  );
  expect(headers.get("content-type")).toBe("text/plain; charset=utf-8");
  expect((await open(text)).size).toBe(0);
});

test("the key and the prices that a receipt names are each entered once, however many runs overlap", async () => {
  const [account, { model }] = [await gateway.account(), await gateway.offer()];
  const { price } = await gateway.claims((await account.chat(model)).receipt);
  expect((await get(`lookup/${price.list}`)).status).toBe(404);
  expect((await Promise.all(Array.from({ length: 6 }, publish))).map(({ status }) => status)).toEqual(
    Array(6).fill(200),
  );

  const kinds = await gateway.db.sql(
    "select kind from tlog_entries where kind in ('prices', 'receipt_key') order by 1",
  );
  expect(kinds).toEqual([{ kind: "prices" }, { kind: "receipt_key" }]);
  const { data } = (await get(`lookup/${price.list.toUpperCase()}`)).json;
  expect(openEntry(data, await open(data.checkpoint))).toMatchObject({
    v: 1,
    kind: "prices",
    sha256: price.list,
    size: 1,
  });
  expect((await get(`lookup/${Buffer.from(leafHash(data.entry)).toString("hex")}`)).json.data).toEqual(data);
  expect((await get(`inclusion/${data.index}`)).json.data).toEqual(data);
});

test("its tiles and bundles give the checkpoint's root, which extends an earlier one", async () => {
  const earlier = (await get("checkpoint")).text;
  await addLists(300);
  await publish().then(publish);
  const { size, root } = await newest();
  const rest = size - 256;

  const entries = [];
  for (const path of ["entries/000", `entries/001.p/${rest}`]) {
    const { bytes } = await get(`tile/${path}`);
    for (let at = 0; at < bytes.length; at += 2 + bytes.readUInt16BE(at))
      entries.push(bytes.subarray(at + 2, at + 2 + bytes.readUInt16BE(at)));
  }
  const tree = buildTree(entries.map(leafHash));
  const served = await Promise.all(
    ["0/000", `0/001.p/${rest}`, "1/000.p/1"].map((path) => get(`tile/${path}`)),
  );
  expect(tree.root).toEqual(root);
  expect(served.map(({ bytes }) => bytes)).toEqual(tree.tiles.map(({ hashes }) => Buffer.from(hashes)));
  expect((await get("tile/0/000.p/2")).bytes).toEqual(served[0].bytes.subarray(0, 64));
  for (const path of ["0/001", `0/001.p/${rest + 1}`, "entries/001", "1/000", "0/1"])
    expect((await get(`tile/${path}`)).status, path).toBe(404);

  const from = (await open(earlier)).size;
  const { checkpoint, ...consistency } = (await get(`consistency/${from}`)).json.data;
  const trust = { logKey: await logKey(), checkpoint: earlier };
  const { steps } = await verdictOf((report) => checkCheckpoint({ checkpoint, consistency }, trust, report));
  expect(steps.map(({ status }) => status)).toEqual(["proved", "proved"]);
  expect((await get(`checkpoint?size=${from}`)).text).toBe(earlier);
});

test("the inventory's hash is entered once, and /keep links to it", async () => {
  const read = (path) => gateway.anonymous.request("GET", path);
  const sha256 = createHash("sha256")
    .update((await read("/keep/inventory.json")).bytes)
    .digest("hex");
  expect(await gateway.db.sql("select sha256 from tlog_entries where kind = 'inventory'")).toEqual([
    { sha256 },
  ]);
  const [link] = /\/tlog\/lookup\/\w+/.exec((await read("/keep")).text);
  expect(JSON.parse((await read(link)).json.data.entry)).toMatchObject({ kind: "inventory", sha256 });
});

test("a change of a price is entered, and so is a return to the earlier one", async () => {
  const { id, model } = await gateway.offer();
  const roots = [];
  for (const prompt of ["0.1", "0.2", "0.1"]) {
    await gateway.offer({ id, model, spec: { pricing: { prompt, completion: "0" } } });
    await publish();
    const [last] = await gateway.db.sql(
      "select sha256 from tlog_entries where kind = 'prices' order by position desc limit 1",
    );
    roots.push(last.sha256);
  }
  expect(roots.map((root) => roots.indexOf(root))).toEqual([0, 1, 0]);
  expect((await publish()).json.data.counts.prices).toBe(0);
});

test("a change of the inventory is entered, and so is a return to an earlier one", async () => {
  const variables = {
    APP_SECRET_PREVIOUS: gateway.stack.data.secrets.app_secret,
    GENERATION_RETENTION: "45d",
  };
  const changed = await startGateway({ database: gateway.db, variables });
  onTestFinished(changed.stop);
  await changed.admin.data("POST", "/admin/jobs/tlog/run");
  await publish().then(publish);
  const served = await Promise.all(
    [gateway, changed, gateway].map(({ anonymous }) => anonymous.request("GET", "/keep/inventory.json")),
  );
  expect(
    await gateway.db.sql("select sha256 from tlog_entries where kind = 'inventory' order by position"),
  ).toEqual(served.map(({ bytes }) => ({ sha256: createHash("sha256").update(bytes).digest("hex") })));
});

test("the heads of many audit chains are each entered once, over several entries", async () => {
  // Reconciling ships the earlier account's journal, whose head would otherwise arrive among these.
  await gateway.expectReconciled().then(publish);
  const event = { at: 7, body: '{"action":"a","actor":"b","details":{},"subject":"c"}' };
  await gateway.db.sql(
    "select audit_append('chain-' || n, $1::jsonb) from generate_series(1, 401) as n",
    JSON.stringify([event]),
  );
  const { size } = await newest();
  await Promise.all([publish(), publish()]);
  const entries = [];
  for await (const entry of new PublicLog(gateway.url).entries(await newest()))
    entries.push(JSON.parse(entry));
  const added = entries.slice(size);
  expect(added.map(({ heads }) => heads.length)).toEqual([200, 200, 1]);
  expect(added.flatMap((entry) => findHead(entry, "chain-77") ?? [])).toMatchObject([{ seq: 1, at: 7 }]);
});

describe("the database's owner", () => {
  test.each(["update tlog_entries set entry = ''", "delete from tlog_checkpoints"])(
    "is refused: %s",
    (statement) => expect(gateway.db.sql(statement)).rejects.toThrow("append-only"),
  );

  test("cannot have an entry of the owner's pass for another run's, and stall anchoring unseen", async () => {
    const { size } = await newest();
    await gateway.db.sql("insert into tlog_entries values ($1, 'anchor', '', '', '')", String(size));
    await gateway.db.sql("insert into anchor_queue (generation_id, leaf_hash) values ('a', repeat('0', 64))");
    expect((await gateway.admin.request("POST", "/admin/jobs/anchor/run")).error.type).toBe("log_damaged");
    await gateway.db.run(
      ["set local session_replication_role = replica", "delete from tlog_entries where entry = ''"].map(
        (query) => ({ query, params: [] }),
      ),
    );
  });

  test("cannot have the gateway build on changed tiles, or sign a root of the owner's", async () => {
    await addLists(1);
    await gateway.db.sql(
      "update merkle_tiles set hashes = encode(sha256(''), 'base64') where tree = 'log' and level = 1",
    );
    expect((await publish()).text).toContain("log_damaged");
    await gateway.db.sql(
      "insert into tlog_checkpoints select size + 1, root, mac, now() from tlog_checkpoints order by size desc limit 1",
    );
    expect((await get("checkpoint")).error.type).toBe("log_damaged");
  });
});
