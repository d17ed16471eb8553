import { readFileSync } from "node:fs";
import { join } from "node:path";
import { type MigrationMeta, readMigrationFiles } from "drizzle-orm/migrator";
import * as z from "zod";
import { MIGRATIONS } from "../project.ts";
import type { Sql } from "./backend.ts";

const Journal = z.object({ entries: z.array(z.object({ tag: z.string() })) });

export type Migration = MigrationMeta & { tag: string };

/** This release's, oldest first. */
export function knownMigrations(): Migration[] {
  const { entries } = Journal.parse(JSON.parse(readFileSync(join(MIGRATIONS, "meta/_journal.json"), "utf8")));
  const files = readMigrationFiles({ migrationsFolder: MIGRATIONS });
  return files.map((file, index) => ({ ...file, tag: entries[index]?.tag ?? "" }));
}

/** Leaves the record that drizzle's migrator does, which cannot stop part of the way, or share a transaction. */
export async function applyMigrations(sql: Sql, migrations: Migration[]): Promise<void> {
  await sql("create schema if not exists drizzle");
  await sql(
    "create table if not exists drizzle.__drizzle_migrations (id serial primary key, hash text not null, created_at bigint)",
  );
  for (const { sql: statements, hash, folderMillis } of migrations) {
    for (const statement of statements) await sql(statement);
    await sql("insert into drizzle.__drizzle_migrations (hash, created_at) values ($1, $2)", [
      hash,
      String(folderMillis),
    ]);
  }
}
