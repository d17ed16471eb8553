import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { PublicLog } from "../../cli/gateway/public-log.ts";
import { checkAudit, fetchAudit } from "../../cli/verify/audit.ts";
import { openAuditLog } from "../../cli/verify/audit-log.ts";
import { cosignNewest, keyOf } from "../../cli/witness/cosign.ts";
import { openState, replaceState } from "../../cli/witness/state.ts";
import { formatKey } from "../../core/tlog/note.ts";
import { runCli } from "../support/cli.ts";
import { scratchDir } from "../support/database.ts";
import { useGateway } from "../support/gateway.ts";
import { startRekor } from "../support/rekor.ts";
import { appendAged } from "../support/rows.ts";
import { cosigner, startWitness } from "../support/witness.ts";

const [rekor, asked] = await Promise.all([startRekor(), startWitness("asked.example")]);
const posting = cosigner("posting.example");
const state = scratchDir();
const ourKey = formatKey(keyOf(openState(state, "ours.example/w1")));
const gateway = useGateway({
  variables: {
    LOG_WITNESSES: `${ourKey}\r\n${asked.key} ${asked.url}/, ${posting.key}`,
    REKOR_URL: rekor.url,
    REKOR_PUBLIC_KEY: rekor.pem,
    AUDIT_RETENTION: "48h",
  },
});
afterAll(() => Promise.all([rekor.close(), asked.close()]));

const get = (path) => gateway.anonymous.request("GET", `/tlog/${path}`);
const post = (checkpoint) => gateway.anonymous.request("POST", "/tlog/cosignatures", { checkpoint });
const newest = async () => (await get("checkpoint")).text;
const sizeOf = (checkpoint) => Number(checkpoint.split("\n")[1]);
const publish = () => gateway.admin.data("POST", "/admin/jobs/tlog/run");
const grow = () => appendAged(gateway.db, "busy", [0]).then(publish);
const cosign = () => cosignNewest(new PublicLog(gateway.url), state);

/** As the database's owner, with the triggers off. */
const asOwner = (...queries) =>
  gateway.db.run(
    ["set local session_replication_role = replica", ...queries].map((query) => ({ query, params: [] })),
  );

describe("Rekor", () => {
  const anHourPasses = () => gateway.db.sql("update tlog_rekor set tried_at = tried_at - interval '1 hour'");

  test("is not believed, and stops nothing, if its reply does not verify", async () => {
    rekor.alter = (reply) => JSON.parse(JSON.stringify(reply).replace("17900", "17800"));
    expect(await publish()).toMatchObject({ counts: { inventory: 1, rekor: 0 } });
    expect(gateway.logs.join()).toContain('"party":"rekor","code":"not_verified"');
    expect((await get("rekor")).status).toBe(404);
  });

  test("is tried once an hour, and its entry is fetched if it has it already", async () => {
    rekor.alter = (reply) => reply;
    await publish();
    await anHourPasses();
    await Promise.all([publish(), publish()]);
    await anHourPasses();
    await publish();
    expect(rekor.statuses).toEqual([201, 409, 200]);

    const { checkpoint, uuid, entry } = (await get("rekor")).json.data;
    const hash = createHash("sha256").update(`${checkpoint.split("\n\n")[0]}\n`);
    expect(JSON.parse(atob(entry.body)).spec.data.hash.value).toBe(hash.digest("hex"));
    expect(entry.body).toBe(rekor.read(uuid)[uuid].body);

    expect((await grow()).counts.rekor).toBe(1);
    expect((await grow()).counts.rekor).toBe(0);
    expect(sizeOf((await get("rekor")).json.data.checkpoint)).toBe(sizeOf(checkpoint) + 1);
    expect((await get(`rekor?size=${sizeOf(checkpoint)}`)).json.data.uuid).toBe(uuid);
  });
});

test("a witness that waits to be asked is sent each new checkpoint, from the size that it has", async () => {
  expect((await publish()).failure).toBe("witness:status_404");
  Object.assign(asked, { logKey: (await get("key")).text.trim(), statuses: [] });
  await publish().then(publish).then(grow);
  await gateway.db.sql("delete from tlog_cosignatures");
  expect(await grow()).toMatchObject({ counts: { witness: 1 }, failure: null });
  expect(asked.statuses).toEqual([200, 200, 409, 200]);
  expect(await newest()).toContain("\n— asked.example ");
});

describe("a cosignature that is posted", () => {
  test("joins its checkpoint, where only a later one replaces it", async () => {
    const checkpoint = await newest();
    const now = Math.floor(Date.now() / 1000);
    const [first, second] = [now - 60, now].map((time) => posting.line(checkpoint, time));
    for (const line of [first, second, first]) expect((await post(checkpoint + line)).status).toBe(200);
    await grow();
    expect((await get("cosigned")).text).toBe(await newest());
    expect((await get("cosigned?by=posting.example+asked.example")).text).toBe(checkpoint + second);
    expect((await get("cosigned?by=ours.example/w1")).error.message).toContain("No checkpoint");
    expect((await get("cosigned?by=nobody")).error.message).toContain("no witness");
  });

  const cosigned = (checkpoint, time) => checkpoint + posting.line(checkpoint, time);
  const otherRoot = (checkpoint) => checkpoint.replace(/\n.{43}=\n/, `\n${"A".repeat(43)}=\n`);
  test.each([
    ["by a stranger", (note) => note + cosigner("posting.example").line(note), "LOG_WITNESSES"],
    ["of other text", (note) => note + posting.line(otherRoot(note)), "does not match"],
    ["of another root", (note) => cosigned(otherRoot(note)), "not this log's"],
    ["of another log", (note) => cosigned(`x${note}`), "not this log's"],
    ["of a size never reached", (note) => cosigned(note.replace(/\n\d+\n/, "\n999\n")), "no checkpoint"],
    ["from the future", (note) => cosigned(note, 2 ** 60), "clock"],
    ["that is not a note", () => "hello", "malformed"],
    ["that is too long", (note) => note.repeat(200), "16 KB"],
  ])("is refused %s", async (_, make, reason) => {
    const checkpoint = await newest();
    const withoutWitnesses = checkpoint.replace(/— asked.*\n/, "");
    expect((await post(make(withoutWitnesses))).error.message).toContain(reason);
    expect(await newest()).toBe(checkpoint);
  });
});

describe("an audit chain, against the log", () => {
  async function verdict({ key }, trust = {}) {
    const checkInLog = await openAuditLog(gateway.url, trust);
    const { pages, keys } = await fetchAudit({ url: gateway.url, token: key }, false);
    return checkAudit(pages, keys, { checkInLog }).then(String, ({ message }) => message);
  }
  async function loggedAccount() {
    const account = await gateway.account();
    expect(await verdict(account)).toContain("Not proved: That the entries after 0 are unchanged");
    await publish();
    return account;
  }
  const cut = ({ id }) =>
    asOwner(
      `delete from audit where chain = '${id}' and seq = 3`,
      `update audit_chains set (head_seq, head_hash) = (select seq, hash from audit where chain = '${id}' and seq = 2) where chain = '${id}'`,
    );

  test("is proved up to its logged head, by a log that does not name it", async () => {
    const account = await loggedAccount();
    await cosign();
    await appendAged(gateway.db, account.id, [0]);
    await publish();
    expect(await verdict(account)).toContain("Entries up to 4 are as they were");
    expect(await verdict(account, { witnesses: [ourKey] })).toMatch(
      /ours.example\/w1 cosigned.*Entries up to 3 are as they were.*after 3 are unchanged/,
    );
    const { head } = (await account.request("GET", "/api/v1/audit")).json;
    const whole = JSON.stringify(await gateway.db.sql("select * from tlog_entries"));
    expect(whole).not.toMatch(new RegExp(`${account.id.slice(5)}|${head.hash}`));
    expect((await publish()).counts.audit_heads).toBe(0);
  });

  test("fails if its end was cut, and still once it has been written again and logged", async () => {
    const account = await loggedAccount();
    await cut(account);
    expect(await verdict(account)).toContain("CUT: it ends at entry 2, and once had 3");
    await appendAged(gateway.db, account.id, [0, 0]);
    await publish();
    const env = { WAYBILL_API_KEY: account.key };
    expect(await runCli(["verify", "audit", "--url", gateway.url], { env })).toMatchObject({
      code: 1,
      stderr: [expect.stringContaining("REWRITTEN at or before entry 3")],
    });
  });

  test("is held to the newest checkpoint, although a witness's is older", async () => {
    await cosign();
    const account = await loggedAccount();
    const trust = { witnesses: [ourKey] };
    expect(await verdict(account, { ...trust, checkpoint: await newest() })).toMatch(
      /is sound.*cosigned.*still contains.*after 0 are unchanged/,
    );
    await cut(account);
    expect(await verdict(account, trust)).toContain("CUT: it ends at entry 2, and once had 3");
  });

  test("fails if it was purged early", async () => {
    const account = await loggedAccount();
    await asOwner(
      `delete from audit where chain = '${account.id}'`,
      `update audit_chains set checkpoint_seq = head_seq, checkpoint_hash = head_hash where chain = '${account.id}'`,
    );
    expect(await verdict(account)).toContain("entry 3 was PURGED before it was old enough");
  });

  test("fails if the owner has also edited the log's entry", async () => {
    const account = await loggedAccount();
    await cut(account);
    const swap = (from, to) => asOwner(`update tlog_entries set entry = replace(entry, '${from}', '${to}')`);
    await swap("audit_heads", "other_heads");
    expect(await verdict(account)).toContain("entries were CHANGED");
    await swap("other_heads", "audit_heads");
  });
});

describe("waybill witness", () => {
  const run = () => runCli(["witness", "--url", gateway.url, "--state", state]);
  const kept = {};
  beforeAll(grow);

  test("prints its key, and cosigns a log that has grown", async () => {
    const { code, stdout } = await run();
    kept.checkpoint = await newest();
    expect([code, ...stdout]).toEqual([
      0,
      ourKey,
      expect.stringContaining(`size ${sizeOf(kept.checkpoint)}.`),
    ]);
    expect(kept.checkpoint).toContain("\n— ours.example/w1 ");
  });

  test("keeps to one log, and to one run on its folder", async () => {
    await expect(cosignNewest(new PublicLog(gateway.url), state, "other")).rejects.toThrow("is for the log");
    const stale = { ...openState(state), log: null };
    expect(() => replaceState(state, stale, stale)).toThrow("another witness");
  });

  test("refuses a log restored from a backup, as it is and as it grows again", async () => {
    const [before, size] = [openState(state), sizeOf(kept.checkpoint)];
    await asOwner(
      `delete from tlog_entries where position = ${size - 1}`,
      ...["checkpoints", "cosignatures"].map((table) => `delete from tlog_${table} where size = ${size}`),
    );
    await expect(cosign()).rejects.toThrow(`SHRUNK from ${size} entries to ${size - 1}`);
    await grow();
    await expect(cosign()).rejects.toThrow(`FORKED: at size ${size}`);
    expect((await grow()).failure).toBe("witness:status_422");

    const { code, stderr } = await run();
    expect([code, stderr[0]]).toEqual([1, expect.stringContaining(`FORKED: at size ${size + 1}`)]);
    const evidence = JSON.parse(readFileSync(/are in (.+)\.$/.exec(stderr[0])[1], "utf8"));
    expect(evidence).toMatchObject({ cosigned: before.log.checkpoint, refused: await newest() });
    expect(await newest()).not.toContain("ours.example");
    expect(openState(state)).toEqual(before);
  });
});
