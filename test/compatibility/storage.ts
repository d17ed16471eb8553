// A deployment's Postgres and objects as SQL text, and back again.
import { cpSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { PGlite } from "@electric-sql/pglite";
import { drizzle } from "drizzle-orm/pglite";
import { migrate } from "drizzle-orm/pglite/migrator";
import initSqlJs from "sql.js";
import { MIGRATIONS } from "../../cli/project.ts";
import { readyDataDir, scratchDir } from "../support/database.ts";
import { BINDINGS, probeOf } from "../support/probe.ts";

export const APPLIED_MIGRATIONS = "select hash, created_at from drizzle.__drizzle_migrations order by id";

/** Rows only. The tables come from the migrations that had been applied. */
export async function dumpPostgres({ sql }) {
  const tables = await sql(`
    select table_name as name, string_agg(quote_ident(column_name), ',' order by ordinal_position) as columns
    from information_schema.columns join pg_tables on schemaname = table_schema and tablename = table_name
    where table_schema = 'public' and is_generated = 'NEVER' group by 1 order by 1`);
  const statements = [];
  for (const { name, columns } of tables) {
    const values = columns.split(",").map((column) => `quote_nullable(${column}::text)`);
    const rows = await sql(`select '(' || concat_ws(',', ${values}) || ')' as text from "${name}"`);
    const list = rows.map(({ text }) => text).join(",\n");
    if (list) statements.push(`insert into "${name}" (${columns}) overriding system value values\n${list};`);
  }
  const sequences = await sql(
    "select * from pg_sequences where schemaname = 'public' and last_value is not null",
  );
  for (const { sequencename, last_value } of sequences)
    statements.push(`select setval('${sequencename}', ${last_value});`);
  return `${statements.join("\n")}\n`;
}

export async function dumpObjects(gateway) {
  const files = {};
  for (const object of probeOf(gateway).allObjects()) {
    const statements = [];
    for (const table of await object.tables()) {
      const made = await object.sql(
        "select sql from sqlite_master where tbl_name = ? and sql is not null",
        table,
      );
      const values = (await object.sql(`pragma table_info(${table})`)).map(({ name }) => `quote(${name})`);
      const rows = await object.sql(`select ${values.join(" || ',' || ")} as text from ${table}`);
      statements.push(
        ...made.map(({ sql }) => sql),
        ...rows.map(({ text }) => `insert into ${table} values (${text})`),
      );
    }
    const { class_name } = BINDINGS.find(({ name }) => name === object.binding);
    if (statements.length > 0)
      files[`objects/${class_name}.${object.id}.sql`] = `${statements.join(";\n")};\n`;
  }
  return files;
}

/** A data folder as the fixture's release left it. Its database lacks every later migration. */
export async function restoreDataDir(fixture) {
  const dir = readyDataDir();
  cpSync(fixture.path("secrets.json"), join(dir, "secrets.json"));
  await restorePostgres(fixture, join(dir, "postgres"));
  const { Database } = await initSqlJs();
  for (const file of readdirSync(fixture.path("objects"))) {
    const [className, id] = file.split(".");
    const [folder, database] = [join(dir, "objects", `waybill-${className}`), new Database()];
    database.exec(fixture.text(`objects/${file}`));
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, `${id}.sqlite`), database.export());
    database.close();
  }
  return dir;
}

async function restorePostgres(fixture, dir) {
  const migrationsFolder = scratchDir();
  cpSync(MIGRATIONS, migrationsFolder, {
    recursive: true,
    filter: (path) => !path.endsWith("_snapshot.json"),
  });
  const file = join(migrationsFolder, "meta/_journal.json");
  const journal = JSON.parse(readFileSync(file, "utf8"));
  const entries = journal.entries.slice(0, fixture.json("migrations.json").length);
  writeFileSync(file, JSON.stringify({ ...journal, entries }));

  const pglite = await PGlite.create(dir);
  await pglite.exec("drop schema public, drizzle cascade; create schema public");
  await migrate(drizzle(pglite), { migrationsFolder });
  const { rows } = await pglite.query("select tablename from pg_tables where schemaname = 'public'");
  // The dump already has all that triggers and migrations wrote.
  await pglite.exec(`set session_replication_role = replica;
    truncate ${rows.map(({ tablename }) => `"${tablename}"`)};
    ${fixture.text("postgres.sql")}`);
  await pglite.close();
}
