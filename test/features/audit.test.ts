import { createHash } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { checkAudit } from "../../cli/verify/audit.ts";
import { hashedText } from "../../core/audit/chain.ts";
import { DAY_MS, HOUR_MS } from "../../core/time.ts";
import { runCli } from "../support/cli.ts";
import { scratchDir } from "../support/database.ts";
import { eventually, useGateway } from "../support/gateway.ts";
import { appendAged } from "../support/rows.ts";

const gateway = useGateway({ variables: { AUDIT_RETENTION: "48h" } });

const exportOf = async (account, query = "") => (await account.request("GET", `/api/v1/audit${query}`)).json;
const publicKeys = () => gateway.anonymous.data("GET", "/.well-known/jwks.json");
const verdict = async (...pages) =>
  checkAudit(pages, await publicKeys()).then(String, ({ message }) => message);
const sha256 = (text) => createHash("sha256").update(text).digest("hex");

function saved(value, asText = JSON.stringify) {
  const path = join(scratchDir(), "saved.json");
  writeFileSync(path, asText(value));
  return path;
}

describe("the chains", () => {
  test("have every change to an account's keys and credit, as ids and codes", async () => {
    const account = await gateway.account("5");
    const move = (kind, amount_usd) =>
      gateway.admin.data("POST", `/admin/accounts/${account.id}/${kind}`, {
        amount_usd,
        reference: `typed-${kind}`,
      });
    const key = await account.newKey({ name: "typed-name", limit: 2 });
    await key.chat((await gateway.offer()).model);
    await account.data("PATCH", `/api/v1/keys/${key.hash}`, { name: "typed-again", disabled: true });
    await account.data("DELETE", `/api/v1/keys/${key.hash}`);
    await move("credits", "1");
    await move("credits", "1");
    await move("adjustments", "-0.5");

    const page = await exportOf(account);
    const manager = sha256(account.key);
    expect(page.data).toMatchObject([
      { seq: 1, action: "account.opened", actor: "operator", subject: account.id },
      { seq: 2, action: "key.created", actor: "operator", subject: sha256(account.key) },
      { seq: 3, action: "balance.credited", details: { amount_pico: "5000000000000" } },
      {
        seq: 4,
        action: "key.created",
        actor: manager,
        subject: key.hash,
        details: { limit_pico: "2000000000000" },
      },
      {
        seq: 5,
        action: "key.edited",
        actor: manager,
        details: { changed: ["name", "disabled"], disabled: true },
      },
      { seq: 6, action: "key.deleted", actor: manager, subject: key.hash },
      { seq: 7, action: "balance.credited", details: { amount_pico: "1000000000000" } },
      { seq: 8, action: "balance.adjusted", details: { amount_pico: "-500000000000" } },
    ]);
    expect(JSON.stringify(page)).not.toContain("typed");
    expect(await verdict(page)).toContain("is sound: 8 entries");
  });

  test("have every change to providers and settings", async () => {
    const { head } = (await gateway.admin.request("GET", "/admin/audit")).json;
    const provider = await gateway.offer();
    await gateway.admin.data("PUT", "/admin/settings", { margin_bps: 250 });
    await gateway.admin.data("DELETE", `/admin/providers/${provider.id}`);
    await gateway.admin.request("DELETE", "/admin/providers/never-existed");

    const entries = await gateway.admin.data("GET", `/admin/audit?cursor=${head.seq}`);
    expect(entries).toMatchObject([
      { action: "provider.saved", subject: provider.id },
      { action: "settings.saved", details: { margin_bps: 250 } },
      { action: "provider.deleted", subject: provider.id },
    ]);
    expect(JSON.stringify(entries)).not.toContain(provider.origin);
    const { code, stdout } = await runCli(["verify", "audit", "--operator", "--data", gateway.dataDir]);
    expect([code, stdout[0]]).toEqual([0, expect.stringContaining('"operator" is sound')]);
  });

  test("hash as the manual says", async () => {
    const account = await gateway.account("5");
    const [, first, { seq, at, subject, hash }] = (await exportOf(account)).data;
    const body = `{"action":"balance.credited","actor":"operator","details":{"amount_pico":"5000000000000"},"subject":"${subject}"}`;
    expect(hash).toBe(
      sha256(`waybill-audit-v1\n${first.hash}\n${account.id}\n${seq}\n${Date.parse(at)}\n${body}`),
    );
  });

  test("stay in one line when changes race, and when a shipment is repeated", async () => {
    const account = await gateway.account();
    gateway.db.losesAnswers = true;
    await Promise.all(Array.from({ length: 20 }, () => account.newKey()));
    await eventually(() => expect(gateway.logs.join()).toContain("shipping_failed"));
    gateway.db.losesAnswers = false;
    expect(await verdict(await exportOf(account))).toContain("is sound: 23 entries");
  });

  test("come in pages that verify together, and not in part", async () => {
    const account = await gateway.account();
    const first = await exportOf(account, "?limit=2");
    const second = await exportOf(account, `?limit=2&cursor=${first.next_cursor}`);
    expect(await verdict(first, second)).toContain("is sound: 3 entries");
    expect(await verdict(first)).toContain("not whole");
    expect(await verdict(second)).toContain("entry 1 is missing");
  });
});

describe("the database", () => {
  beforeAll(() => appendAged(gateway.db, "guarded", [5 * HOUR_MS + DAY_MS, HOUR_MS]));

  test.each([
    "update audit set actor = 'nobody'",
    "delete from audit where chain = 'guarded' and seq = 1",
    "delete from audit where chain = 'guarded' and seq = 2",
    "truncate audit",
    "delete from audit_chains",
  ])("refuses %s", (statement) => expect(gateway.db.sql(statement)).rejects.toThrow("append-only"));

  test("purges nothing under 24 hours old, whatever it is asked", async () => {
    await gateway.db.sql("select audit_purge(now(), 1000)");
    expect(await gateway.db.sql("select seq from audit where chain = 'guarded'")).toEqual([{ seq: "2" }]);
  });
});

test("a purge leaves a checkpoint from which the rest, and later entries, verify", async () => {
  const id = `acct_${"0".repeat(24)}`;
  await gateway.db.sql("insert into accounts (id, created_at) values ($1, now())", id);
  await appendAged(gateway.db, id, [50 * HOUR_MS, 49 * HOUR_MS, 47 * HOUR_MS]);
  const exported = async () => (await gateway.admin.request("GET", `/admin/audit?account_id=${id}`)).json;
  const before = await exported();

  await gateway.admin.data("POST", "/admin/jobs/retention/run");
  await gateway.admin.data("POST", `/admin/accounts/${id}/credits`, { amount_usd: "1", reference: "later" });
  const after = await exported();
  expect(after.checkpoint).toEqual({ seq: 2, hash: before.data[1].hash });
  expect(after.data.map(({ seq }) => seq)).toEqual([3, 4]);
  expect(await verdict(after)).toContain("Entries up to 2 were purged");
  expect(after.retention_seconds).toBe(172_800);

  const begun = { ...before, data: before.data.slice(0, 1), next_cursor: "1" };
  expect(await verdict(begun, after)).toContain("purged between two pages");
  const kept = { ...after, retention_seconds: null };
  await expect(checkAudit([kept], null)).rejects.toThrow("entries up to 2 are gone");
  expect(String(await checkAudit([kept], null, { wasPurged: true }))).toContain("is sound");
});

describe("verification", () => {
  const world = {};
  beforeAll(async () => {
    world.account = await gateway.account();
    await world.account.newKey();
    world.page = await exportOf(world.account);
  });

  const rehashed = (page) => {
    let previous = page.checkpoint;
    for (const entry of page.data) {
      entry.hash = sha256(hashedText(page.chain, previous, entry));
      previous = entry;
    }
    page.head = { seq: previous.seq, hash: previous.hash };
  };
  const edit = ({ data }) => Object.assign(data[1].details, { amount_pico: "1" });

  test.each([
    ["an edited entry", edit, "entry 2 does not match its hash"],
    [
      "a changed time",
      ({ data }) => Object.assign(data[2], { at: "2020-01-01T00:00:00.000Z" }),
      "entry 3 does not match",
    ],
    ["a removed first entry", ({ data }) => data.shift(), "entry 1 is missing"],
    ["a removed entry", ({ data }) => data.splice(1, 1), "entry 2 is missing"],
    ["a removed last entry", ({ data }) => data.pop(), "entry 4 is missing"],
    ["a chain that was emptied", (page) => page.data.splice(0) && rehashed(page), "it is empty"],
    ["reordered entries", ({ data }) => data.splice(1, 2, data[2], data[1]), "entry 2 is out of order"],
    [
      "an edit that was hashed again",
      (page) => edit(page) && rehashed(page),
      "not the ones that the gateway signed",
    ],
    [
      "a made-up checkpoint",
      (page) => Object.assign(page.checkpoint, { seq: 1, hash: page.data.shift().hash }),
      "not the ones that the gateway signed",
    ],
  ])("finds %s", async (_, tamper, finding) => {
    const page = structuredClone(world.page);
    tamper(page);
    expect(await verdict(page)).toContain(finding);
  });

  test("by command passes a file saved on Windows, and fails an edited one", async () => {
    const keys = ["--keys", saved(await publicKeys())];
    const asOnWindows = (value) => `\ufeff${JSON.stringify(value, null, 2).replaceAll("\n", "\r\n")}\r\n`;
    const data = world.page.data.map((entry) => ({ ...entry, at: entry.at.replace("Z", "+00:00") }));
    const sound = await runCli(["verify", "audit", saved({ ...world.page, data }, asOnWindows), ...keys]);
    expect([sound.code, sound.stdout[0]]).toEqual([0, expect.stringContaining("is sound: 4 entries")]);

    const page = structuredClone(world.page);
    edit(page);
    const broken = await runCli(["verify", "audit", saved(page), ...keys]);
    expect([broken.code, broken.stderr[0]]).toEqual([1, expect.stringContaining("BROKEN: entry 2")]);
  });

  test("by command finds, with the hash of an earlier check, that the end was cut", async () => {
    const check = (page) => runCli(["verify", "audit", saved(page), "--expect", world.page.head.hash]);
    const cut = structuredClone(world.page);
    cut.data.pop();
    rehashed(cut);
    expect(await Promise.all([check(world.page), check(cut)])).toMatchObject([
      { code: 0 },
      { code: 1, stderr: [expect.stringContaining("no entry has the expected hash")] },
    ]);
  });

  test("by command finds a row that the database's owner edited", async () => {
    await gateway.db.run([
      { query: "set local session_replication_role = replica", params: [] },
      { query: "update audit set actor = 'nobody' where chain = $1 and seq = 3", params: [world.account.id] },
    ]);
    const env = { WAYBILL_API_KEY: world.account.key };
    const { code, stderr } = await runCli(["verify", "audit", "--url", gateway.url], { env });
    expect([code, stderr[0]]).toEqual([1, expect.stringContaining("BROKEN: entry 3")]);
  });
});
