// A deployment is a Worker on a PostgreSQL server, reached as a role that is no superuser, like Neon's.
import { randomBytes } from "node:crypto";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { dump } from "../../cli/backup/dump.ts";
import { openServer, reachServer } from "../../cli/postgres/server.ts";
import { ROOT } from "../../cli/project.ts";
import { TOKEN_PATHS } from "../../core/tokens/formats.ts";
import { newVault, refusal } from "../support/backup.ts";
import { chatLines, outcomeOf, submitInline } from "../support/batches.ts";
import { dealings, startChain } from "../support/chain.ts";
import { clientOf } from "../support/client.ts";
import { scratchDir } from "../support/database.ts";
import { startGateway } from "../support/gateway.ts";
import { addSchedule, runSchedule } from "../support/kept.ts";
import { directOhttp } from "../support/ohttp.ts";
import { ownServer } from "../support/postgres.ts";
import { startGroup } from "../support/processes.ts";
import { buyTokens, issuerOf, orderOf, statusOf, TOKEN_PICO, tokenHeaders } from "../support/tokens.ts";

const server = await ownServer("-c timezone=Asia/Kolkata -c datestyle=ISO,DMY");
const endings = [];
const world = {};

/** Unlike the usual one, it can be used outside a test. */
async function runCli(args, { env }) {
  const { ended, signal, stdout, stderr } = startGroup(
    process.execPath,
    [join(ROOT, "cli/bin.mjs"), ...args],
    { env },
  );
  endings.push(signal);
  return { code: await ended, stdout, stderr };
}

async function query(url, text) {
  const postgres = await reachServer(url);
  return (await postgres.transact((sql) => sql(text)).finally(postgres.close)).rows;
}

/** CREATE DATABASE cannot be in a transaction, so the one that `query` begins is ended first. */
async function newDatabase() {
  const name = `waybill_${randomBytes(6).toString("hex")}`;
  const postgres = await reachServer(server.url);
  await postgres.transact(async (sql) => {
    await sql("commit");
    await sql(`create database ${name} owner operator`);
  });
  await postgres.close();
  return Object.assign(new URL(server.url), { username: "operator", pathname: name }).href;
}

/** Without `isMigrated`, it is as a restore needs it: deployed, on a database with no tables. */
async function deploy({ isMigrated = false, ...options } = {}) {
  const databaseUrl = await newDatabase();
  const database = await (isMigrated ? openServer : reachServer)(databaseUrl);
  const gateway = await startGateway({ database, ...options });
  endings.push(database.close, gateway.stop);
  const env = { WAYBILL_URL: gateway.url, ADMIN_TOKEN: gateway.stack.adminToken, DATABASE_URL: databaseUrl };
  return {
    ...gateway,
    databaseUrl,
    env,
    sql: (text) => query(databaseUrl, text),
    as: ({ key }) => clientOf(gateway.url, key),
    async backup() {
      const file = world.vault.newFile();
      expect(await runCli(["backup", file, "--to", world.vault.recipient], { env })).toMatchObject({
        code: 0,
        stderr: [],
      });
      return file;
    },
    restore: (file, identity = world.vault.identity, more = {}) =>
      runCli(["restore", file, "--identity", identity], { env: { ...env, ...more } }),
  };
}

/** Each table's rows, sorted. */
function tablesIn(text) {
  const parts = text
    .split(/^(?=\{)/m)
    .slice(1, -1)
    .map((part) => part.trimEnd().split("\n"));
  return Object.fromEntries(parts.map(([heading, ...rows]) => [JSON.parse(heading).table, rows.sort()]));
}

const SHAPE = `select pg_get_triggerdef(oid) || tgenabled::text from pg_trigger where not tgisinternal
  union all select conname || pg_get_constraintdef(oid) from pg_constraint where connamespace = 'public'::regnamespace
  union all select hash || created_at from drizzle.__drizzle_migrations order by 1`;

beforeAll(async () => {
  server.create();
  await query(server.url, "create role operator login");
  world.vault = await newVault();
  const old = await deploy({ isMigrated: true });
  const [account, provider] = [await old.account(), await old.offer()];
  const named = await account.newKey({ name: 'O\'Brien \\ "é" \u{1F69A} NULL', limit: 1 });
  const schedule = await addSchedule(account, provider.model, { prompt: "What is new?" });
  const batch = await outcomeOf(account, submitInline(account, chatLines(provider.model, 1)));
  await directOhttp(old)(`${old.url}/v1/models`);
  const issuer = await issuerOf(old);
  const tokens = await buyTokens(account, Array(3).fill(TOKEN_PICO), issuer);
  const pay = (at, token) => at.anonymous.chat(provider.model, {}, { headers: tokenHeaders([token]) });
  expect((await pay(old, tokens[0])).status).toBe(200);
  await old.admin.data("POST", "/admin/jobs/tlog/run");
  const call = await named.chat(provider.model);
  const credits = await account.credits();
  const file = await old.backup();

  expect((await pay(old, tokens[1])).status).toBe(200);
  const boughtLater = await buyTokens(account, [TOKEN_PICO], issuer);
  expect((await pay(old, boughtLater[0])).status).toBe(200);
  tokens.push(...boughtLater);
  Object.assign(world, {
    old,
    account,
    provider,
    named,
    schedule,
    batch,
    issuer,
    tokens,
    pay,
    call,
    credits,
    file,
  });
  world.next = await deploy({ secretsFrom: old });
});

afterAll(async () => {
  for (const end of endings.reverse()) await end();
  server.remove();
});

describe("a restore is refused, and leaves the database empty,", () => {
  async function expectRefused(running, words, at = world.next) {
    expect(await running).toMatchObject(refusal(words));
    expect(await at.sql("select nspname from pg_namespace where nspname = 'drizzle'")).toEqual([]);
    expect(await at.sql("select tablename from pg_tables where schemaname = 'public'")).toEqual([]);
  }
  const edited = async (edit) => world.vault.holding(edit(await world.vault.textOf(world.file)));

  test("with another identity", async () => {
    await expectRefused(world.next.restore(world.file, (await newVault()).identity), "encrypted to another");
  });

  test("if the file is cut short", async () => {
    const cut = world.vault.newFile();
    writeFileSync(cut, readFileSync(world.file).subarray(0, -1));
    await expectRefused(world.next.restore(cut), "cut short or damaged");
  });

  test("if it is of a later release", async () => {
    const file = await edited((text) => text.replace(/"migration":"\w+"/, '"migration":"9999_later"'));
    await expectRefused(world.next.restore(file), 'no migration "9999_later"');
  });

  test("if its rows break a foreign key, which is found after all are in", async () => {
    const file = await edited((text) => text.replace(`\n["${world.account.id}"`, '\n["acct_other"'));
    await expectRefused(world.next.restore(file), "nothing was restored: insert or update on table");
  });

  test("under another APP_SECRET", async () => {
    const stranger = await deploy();
    await expectRefused(stranger.restore(world.file), "does not open this backup", stranger);
  });

  test("into a database that is in use, or for a gateway that has another", async () => {
    const { old, next, file, vault } = world;
    await expectRefused(old.restore(file), "that database is not empty");
    const elsewhere = old.restore(file, vault.identity, { DATABASE_URL: next.databaseUrl });
    await expectRefused(elsewhere, "the gateway's database is not empty");
  });

  test("into a Worker that still has the accounts' objects", async () => {
    const first = await deploy({ isMigrated: true });
    await first.account();
    const file = await first.backup();
    await first.stack.stop();
    const same = await deploy({ dataDir: first.dataDir });
    await expectRefused(same.restore(file), "still has Account objects", same);
  });
});

describe("a backup", () => {
  test("has no key that retention destroys, but a schedule's, and no secret", async () => {
    const { old, vault, file, schedule, account } = world;
    const text = await vault.textOf(file);
    const destroyed = await old.sql(`select sealed_key from data_keys where id <> '${schedule.id}'
      union all select sealed_key from ohttp_keys union all select sealed_keys from token_keys`);
    expect(destroyed).toHaveLength(4);
    const secrets = [...destroyed.flat(), old.stack.data.secrets.app_secret, account.key, "What is new?"];
    expect(secrets.filter((secret) => text.includes(secret))).toEqual([]);
    expect(tablesIn(text).data_keys).toEqual([expect.stringContaining(schedule.id)]);
  });

  test("is of one moment, whatever commits while it is read", async () => {
    const { old } = world;
    const postgres = await reachServer(old.databaseUrl);
    onTestFinished(postgres.close);
    let [text, late] = ["", null];
    await postgres.transact(async (sql) => {
      for await (const part of dump(sql)) {
        text += part;
        if (!part.startsWith('{"table":"agents"')) continue;
        late = await old.account();
        await old.expectReconciled();
      }
    });
    expect(await old.sql(`select from ledger where account_id = '${late.id}'`)).toHaveLength(1);
    expect(text).not.toContain(late.id);
  });

  test("is not taken of another gateway's database, or while an account cannot ship", async () => {
    const [{ old, vault }, other] = [world, await deploy({ isMigrated: true })];
    const file = vault.newFile();
    const backup = (env, ...flags) => runCli(["backup", file, "--to", vault.identity, ...flags], { env });
    expect(await backup({ ...old.env, DATABASE_URL: other.databaseUrl })).toMatchObject(
      refusal("is not the one"),
    );

    const { id } = await other.account();
    await other.sql("alter table ledger add constraint stuck check (false) not valid");
    await other.admin.request("POST", `/admin/accounts/${id}/credits`, {
      amount_usd: "1",
      reference: "late",
    });
    expect(await backup(other.env)).toMatchObject(refusal("1 of 1 accounts could not ship"));
    expect(existsSync(file)).toBe(false);
    expect((await backup(other.env, "--no-shipping")).code).toBe(0);
  });
});

describe("after a restore", () => {
  beforeAll(async () => {
    world.said = await world.next.restore(world.file);
    expect(world.said).toMatchObject({ code: 0, stderr: [] });
  });

  test("every table is as it was, with its triggers and keys, but those that a restore changes", async () => {
    const { old, next, vault, file, said } = world;
    expect(said.stdout.at(-1)).toBe("Rebuilt 1 account(s), and the books reconcile.");
    expect(next.logs.filter((line) => line.includes("account_rebuilt")).join()).toContain(world.account.id);
    const [before, after] = [
      tablesIn(await vault.textOf(file)),
      tablesIn(await vault.textOf(await next.backup())),
    ];
    const changed = Object.keys(before).filter((table) => String(before[table]) !== String(after[table]));
    expect(changed.join(" ")).toBe("audit audit_chains batches jobs restores token_keys token_voids");
    expect(await next.sql(SHAPE)).toEqual(await old.sql(SHAPE));
    await expect(next.sql("delete from ledger")).rejects.toThrow("append-only");
    expect((await next.admin.data("GET", "/admin/audit")).at(-1).action).toBe("backup.restored");
  });

  test("keys, balances, receipts, provider keys, schedules and the log go on", async () => {
    const { next, account, named, provider, call, credits, schedule, batch } = world;
    expect(await next.as(account).credits()).toEqual(credits);
    expect(await next.as(account).data("GET", `/api/v1/receipts/${call.id}`)).toMatchObject({
      receipt: call.receipt,
    });
    expect((await next.claims(call.receipt)).id).toBe(call.id);
    // Each takes the next number of a sequence, as it is queued for an anchor.
    expect((await next.as(named).chat(provider.model)).status).toBe(200);
    await runSchedule(next.as(account), schedule);
    expect(provider.calls.at(-1).body.messages.at(-1).content).toBe("What is new?");
    const results = await next.as(account).request("GET", `/v1/files/${batch.output_file_id}/content`);
    expect(results.error.type).toBe("content_expired");
    expect((await directOhttp(next)(`${next.url}/v1/models`)).status).toBe(200);
    for (const job of ["journal-backstop", "tlog"])
      expect((await next.admin.data("POST", `/admin/jobs/${job}/run`)).failure).toBe(null);
    await next.expectReconciled();
  });

  test("no earlier token can be spent or exchanged, new ones can, and the books add up", async () => {
    const { next, account, tokens, pay, issuer } = world;
    const fresh = await issuerOf(next);
    for (const token of tokens) {
      expect((await pay(next, token)).error.type).toBe("token_expired");
      const exchange = { tokens: [token.text], ...orderOf(fresh, [TOKEN_PICO]).body };
      expect((await next.anonymous.request("POST", TOKEN_PATHS.exchange, exchange)).error.type).toBe(
        "token_expired",
      );
    }
    expect((await statusOf(next, tokens.slice(1))).states).toEqual(["expired", "expired", "expired"]);
    // A wallet that still has the old keys is told to read the directory, and is not charged.
    const stale = await next.as(account).request("POST", TOKEN_PATHS.buy, orderOf(issuer, [TOKEN_PICO]).body);
    expect(stale.error.type).toBe("token_key_retired");

    const [bought] = await buyTokens(next.as(account), [TOKEN_PICO, TOKEN_PICO], fresh);
    expect([(await pay(next, bought)).status, (await pay(next, bought)).error.type]).toEqual([
      200,
      "token_spent",
    ]);
    expect(await next.admin.data("GET", "/admin/tokens")).toMatchObject({
      ok: true,
      bought_pico: String(5n * TOKEN_PICO),
      voided_pico: String(2n * TOKEN_PICO),
      outstanding_pico: String(TOKEN_PICO),
    });
  });

  test("its own backup restores too, and voids only what was sold since", async () => {
    const { next, tokens, pay } = world;
    const third = await deploy({ secretsFrom: next });
    expect((await third.restore(await next.backup())).code).toBe(0);
    expect(await third.admin.data("GET", "/admin/tokens")).toMatchObject({
      ok: true,
      voided_pico: String(3n * TOKEN_PICO),
      outstanding_pico: "0",
    });
    expect((await pay(third, tokens[2])).error.type).toBe("token_expired");
  });
});

test("an archive of an earlier release restores into this one", async () => {
  const fixture = (name) => join(import.meta.dirname, "../fixtures/formats/backup-1", name);
  const { secrets, receipt, credits } = JSON.parse(readFileSync(fixture("expected.json"), "utf8"));
  const dataDir = scratchDir();
  writeFileSync(join(dataDir, "secrets.json"), JSON.stringify(secrets));
  const next = await deploy({ dataDir });
  const { code, stdout } = await next.restore(fixture("format-1.age"), fixture("identity.txt"));
  expect([code, stdout[0]]).toEqual([0, expect.stringContaining("from migration 0033_money_on_chain")]);
  expect(await next.sql(SHAPE)).toEqual(await world.old.sql(SHAPE));
  expect(await next.as({ key: secrets.api_key }).credits()).toMatchObject(credits);
  expect((await next.claims(receipt)).model).toBe("waybill/echo");
});

test("what the chain did after the backup is not done again", async () => {
  const chain = await startChain();
  endings.push(chain.stop);
  const { variables, treasury: address } = chain;
  const old = await deploy({ isMigrated: true, variables });
  await old.anonymous.data("GET", "/api/v1/chain");
  const [before, wallet, holder] = [dealings(old, chain), await chain.wallet(), await old.account("0")];
  const { model } = await old.offer();
  await before.link(holder, wallet);
  await wallet.deposit("10");
  await before.finalise();
  const withdraw = (at, amount_usd) =>
    at.as(holder).data("POST", "/api/v1/withdrawals", { address: wallet.address, amount_usd });

  // The backup has a payout that waits for gas. It is paid afterwards, and so is a call.
  const value = await chain.controls.getBalance({ address });
  await chain.controls.setBalance({ address, value: 0n });
  const { id } = await withdraw(old, "2");
  const file = await old.backup();
  await chain.controls.setBalance({ address, value });
  await before.finalise();
  const body = { model, messages: [{ role: "user", content: "Hello" }], max_tokens: 10 };
  const payment = await before.payment(await chain.wallet(), body);
  expect([(await payment.send()).status, await wallet.balance()]).toEqual([200, "92"]);
  await old.stack.stop();

  const next = await deploy({ secretsFrom: old, variables });
  const after = dealings(next, chain);
  expect((await next.restore(file)).stdout.join()).toContain("No payout is signed");
  expect((await after.post(body)).status).toBe(402);
  expect((await after.post(body, payment.headers)).text).toContain("nonce_already_used");
  expect((await withdraw(next, "1")).delay).toBe("restored");
  await after.finalise();
  expect(await wallet.balance()).toBe("92");
  const doctor = await runCli(["doctor"], { env: next.env });
  expect(doctor.stdout.filter((line) => line.startsWith("FAILED"))).toEqual([
    expect.stringContaining("payouts"),
  ]);

  // The steps of docs/backup.md.
  expect((await next.admin.data("GET", "/admin/restore")).unknown_transfers).toMatchObject([
    { wallet: wallet.address, amount_usd: "2" },
  ]);
  await next.admin.data("POST", `/admin/payouts/${id}/cancel`);
  await next.admin.data("POST", `/admin/accounts/${holder.id}/adjustments`, {
    amount_usd: "-2",
    reference: id,
  });
  for (const _ of [1, 2]) await next.admin.data("POST", "/admin/restore/release");
  await after.finalise();
  expect([await wallet.balance(), (await next.as(holder).credits()).balance_usd]).toEqual(["93", "7"]);
  const actions = (await next.admin.data("GET", "/admin/audit")).map(({ action }) => action);
  expect(actions.slice(-3)).toEqual(["backup.restored", "payout.cancelled", "backup.payouts_released"]);
  await next.expectReconciled();
});
