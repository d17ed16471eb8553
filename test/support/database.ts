import { randomBytes } from "node:crypto";
import { cpSync, mkdtempSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";
import { inject } from "vitest";
import { openEmbedded } from "../../cli/postgres/embedded.ts";
import { openServer } from "../../cli/postgres/server.ts";

export function scratchDir() {
  return mkdtempSync(join(inject("scratch"), "dir-"));
}

/** A data folder whose embedded database already exists, which saves several seconds. */
export function readyDataDir() {
  const dir = scratchDir();
  cpSync(join(inject("scratch"), "template"), join(dir, "postgres"), { recursive: true });
  return dir;
}

/** A new, empty database on a server. Gives its URL. */
export async function createDatabase(serverUrl) {
  const name = `waybill_${randomBytes(6).toString("hex")}`;
  const client = new pg.Client(serverUrl);
  await client.connect();
  await client.query(`create database ${name}`);
  await client.end();
  return Object.assign(new URL(serverUrl), { pathname: name }).href;
}

/** A migrated database: on the server at TEST_DATABASE_URL if that is set, and otherwise embedded. */
export async function openTestDatabase() {
  const serverUrl = process.env.TEST_DATABASE_URL;
  const real = serverUrl
    ? await openServer(await createDatabase(serverUrl))
    : await openEmbedded(join(readyDataDir(), "postgres"));
  const database = {
    /** While true, the Worker's queries fail as they would with the server stopped. */
    isDown: false,
    /** While true, the Worker's queries commit and their answers are lost. */
    losesAnswers: false,
    /** The text of every query that the Worker has made. */
    queries: [],
    /** The same with their values, whether or not the database took them. */
    statements: [],
    async run(queries) {
      database.statements.push(...queries.map((query) => JSON.stringify(query)));
      if (database.isDown) throw new Error("connection refused");
      database.queries.push(...queries.map(({ query }) => query));
      const results = await real.run(queries);
      if (database.losesAnswers) throw new Error("connection reset");
      return results;
    },
    transact: real.transact,
    close: () => real.close(),
    /** For the test itself. Every value comes as text. */
    async sql(query, ...params) {
      const [{ fields, rows }] = await real.run([{ query, params }]);
      // The embedded database stops this process while it works. Let it see which idle connections closed meanwhile.
      await sleep(1);
      return rows.map((row) => Object.fromEntries(row.map((value, index) => [fields[index].name, value])));
    },
  };
  return database;
}
