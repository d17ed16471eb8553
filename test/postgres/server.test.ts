// These stop and start a PostgreSQL server of their own. PG_BIN is the folder of its programs.
import { copyFileSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import pg from "pg";
import { afterAll, beforeAll, expect, test } from "vitest";
import { newVault, refusal } from "../support/backup.ts";
import { runCli, startDev } from "../support/cli.ts";
import { keepCalling, survivesKills } from "../support/crash.ts";
import { createDatabase, readyDataDir, scratchDir } from "../support/database.ts";
import { eventually } from "../support/gateway.ts";
import { ownServer } from "../support/postgres.ts";

const { url: serverUrl, create, start, crash, remove } = await ownServer("-c timezone=Asia/Kolkata");

async function query(url, text) {
  const client = new pg.Client(url);
  await client.connect();
  return (await client.query({ text, rowMode: "array" }).finally(() => client.end())).rows;
}

beforeAll(create);
afterAll(remove);

test("waybill migrate prepares a database, and can be run again", async () => {
  const url = await createDatabase(serverUrl);
  expect((await runCli(["migrate", "--database-url", url])).code).toBe(0);
  expect((await runCli(["migrate"], { env: { DATABASE_URL: url } })).code).toBe(0);
  expect(await query(url, "select count(*) from ledger")).toEqual([["0"]]);
});

test("a folder's backup or rotation refuses a database that is not its own, and changes neither", async () => {
  const [own, others, empty] = await Promise.all([1, 2, 3].map(() => createDatabase(serverUrl)));
  const [dir, vault] = [scratchDir(), await newVault()];
  const file = vault.newFile();
  const backup = (url, to = file) =>
    runCli(["backup", to, "--to", vault.recipient, "--data", dir, "--database-url", url]);
  const rotate = (url) => runCli(["rotate-secret", "--data", dir, "--database-url", url]);
  await (await startDev(["--database-url", others])).group.signal("SIGTERM");
  const dev = await startDev(["--data", dir, "--database-url", own]);
  const secrets = readFileSync(join(dir, "secrets.json"), "utf8");

  expect(await backup(others)).toMatchObject(refusal("that database is not the one"));
  expect((await backup(own, vault.newFile())).code).toBe(0);
  await dev.group.signal("SIGTERM");
  for (const command of [backup, rotate]) {
    for (const url of [others, empty])
      expect(await command(url)).toMatchObject(refusal("that database is not the one"));
  }
  expect(await query(empty, "select count(*) from pg_tables where schemaname = 'public'")).toEqual([["0"]]);
  expect([existsSync(file), readFileSync(join(dir, "secrets.json"), "utf8")]).toEqual([false, secrets]);
  expect([(await rotate(own)).code, (await backup(own)).code]).toEqual([0, 0]);
}, 240_000);

test("a copy of a folder's database is refused, and the original gets the charge that was not yet shipped", async () => {
  const [own, dir] = [await createDatabase(serverUrl), scratchDir()];
  const [flags, vault] = [["--data", dir, "--database-url"], await newVault()];
  const backup = (url) => runCli(["backup", vault.newFile(), "--to", vault.recipient, ...flags, url]);
  const rotate = (url) => runCli(["rotate-secret", ...flags, url]);
  const charges = async (url) => (await query(url, "select from ledger where kind = 'charge'")).length;
  const dev = await startDev([...flags, own]);
  const { model } = await dev.offer();
  expect((await dev.local.chat(model)).status).toBe(200);
  await dev.expectReconciled();
  crash();
  expect((await dev.local.chat(model)).status).toBe(200);
  await dev.group.signal("SIGKILL");
  start();
  const copy = new URL("/copy", own).href;
  await query(serverUrl, `create database copy template "${new URL(own).pathname.slice(1)}"`);

  for (const command of [backup, rotate])
    expect(await command(copy)).toMatchObject(refusal("last ran on another database"));
  expect([(await backup(own)).code, await charges(own), await charges(copy)]).toEqual([0, 2, 1]);

  // A start on the copy says that the database has moved. A rotation there does not lock the folder out of the original.
  await (await startDev([...flags, copy])).group.signal("SIGTERM");
  expect((await rotate(copy)).code).toBe(0);
  expect((await runCli(["dev", "--port", "0", ...flags, own])).code).toBe(1);
  expect((await rotate(own)).code).toBe(0);
  expect((await (await startDev([...flags, own])).local.credits()).held_usd).toBe("0");
}, 240_000);

test("a folder that has a database of its own and a restored one is backed up from the one it last ran on", async () => {
  const [url, dir, vault] = [await createDatabase(serverUrl), readyDataDir(), await newVault()];
  const backup = (file, ...flags) =>
    runCli(["backup", file, "--to", vault.recipient, "--data", dir, ...flags]);
  await (await startDev(["--data", dir])).group.signal("SIGTERM");
  const [file, other] = [vault.newFile(), scratchDir()];
  expect((await backup(file)).code).toBe(0);
  copyFileSync(join(dir, "secrets.json"), join(other, "secrets.json"));
  const restore = ["restore", file, "--identity", vault.identity, "--data", other, "--database-url", url];
  expect((await runCli(restore)).code).toBe(0);

  expect(await backup(vault.newFile(), "--database-url", url)).toMatchObject(
    refusal("Leave out --database-url"),
  );
  await (await startDev(["--data", dir, "--database-url", url])).group.signal("SIGTERM");
  expect(await backup(vault.newFile())).toMatchObject(refusal("Give that one with --database-url"));
}, 240_000);

test("an owner that is no superuser can run a stack and back it up, and a role that may not read is told so", async () => {
  await query(serverUrl, "create role owner login; create role outsider login");
  await query(serverUrl, "create database owned owner owner");
  const as = (username) => Object.assign(new URL("/owned", serverUrl), { username }).href;
  const [flags, vault] = [["--data", scratchDir(), "--database-url"], await newVault()];
  const backup = (role) => runCli(["backup", vault.newFile(), "--to", vault.recipient, ...flags, as(role)]);
  await (await startDev([...flags, as("owner")])).group.signal("SIGTERM");
  expect(await backup("outsider")).toMatchObject(refusal("permission denied for table service_keys"));
  expect((await backup("owner")).code).toBe(0);
}, 240_000);

test("with the server stopped under load, calls succeed and the ledger catches up afterwards", async () => {
  const url = await createDatabase(serverUrl);
  const dev = await startDev(["--database-url", url]);
  const [{ model }, account] = [await dev.offer(), await dev.account("100")];
  const seen = new Map();
  let target = Infinity;
  const load = keepCalling(account, model, seen, () => seen.size >= target);
  await eventually(() => expect(seen.size).toBeGreaterThan(300));
  crash();
  target = seen.size + 600;
  await load;
  expect(seen.size).toBeGreaterThanOrEqual(target);
  expect((await dev.anonymous.request("GET", "/ready")).error.type).toBe("database_unavailable");

  start();
  await eventually(
    async () =>
      expect(await query(url, "select count(*) from ledger where kind = 'charge'")).toEqual([
        [String(seen.size)],
      ]),
    60_000,
  );
  await dev.expectReconciled();
});

test("after kill -9 under load, every receipt that a client saw has exactly one charge", {
  timeout: 240_000,
}, async () => {
  const url = await createDatabase(serverUrl);
  await survivesKills(["--data", scratchDir(), "--database-url", url], (text) => query(url, text));
});
