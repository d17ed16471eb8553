import { sql } from "drizzle-orm";
import type { Database } from "../client.ts";
import journal from "../migrations/meta/_journal.json" with { type: "json" };

export const KNOWN_MIGRATIONS = journal.entries.length;

export async function appliedMigrations(db: Database): Promise<number> {
  const { rows } = await db.execute<{ applied: string }>(
    sql`select count(*) as applied from drizzle.__drizzle_migrations`,
  );
  return Number(rows[0]?.applied);
}

/** How many of this build's migrations the database lacks. */
export async function pendingMigrations(db: Database): Promise<number> {
  return Math.max(KNOWN_MIGRATIONS - (await appliedMigrations(db)), 0);
}
