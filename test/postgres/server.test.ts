// These stop and start a PostgreSQL server of their own. PG_BIN is the folder of its programs.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import pg from "pg";
import { afterAll, beforeAll, expect, test } from "vitest";
import { newVault, refusal } from "../support/backup.ts";
import { runCli, startDev } from "../support/cli.ts";
import { keepCalling, survivesKills } from "../support/crash.ts";
import { createDatabase, scratchDir } from "../support/database.ts";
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

test("a restored copy is not backed up for a running stack, and its rotation does not lock the folder out", async () => {
  const [own, dir] = [await createDatabase(serverUrl), scratchDir()];
  const [flags, vault] = [["--data", dir, "--database-url"], await newVault()];
  await (await startDev([...flags, own])).group.signal("SIGTERM");
  const copy = new URL("/copy", own).href;
  await query(serverUrl, `create database copy template "${new URL(own).pathname.slice(1)}"`);

  const dev = await startDev([...flags, own]);
  const [{ id }, file] = [await dev.account(), vault.newFile()];
  expect((await runCli(["backup", file, "--to", vault.recipient, ...flags, copy])).code).toBe(0);
  expect(await vault.textOf(file)).toContain(id);
  await dev.group.signal("SIGTERM");

  for (const url of [copy, own]) expect((await runCli(["rotate-secret", ...flags, url])).code).toBe(0);
  expect((await (await startDev([...flags, own])).local.credits()).held_usd).toBe("0");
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
