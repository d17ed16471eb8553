import { and, eq, gt, isNull, or } from "drizzle-orm";
import type { Database } from "../client.ts";
import { dataKeys } from "../schema/data-keys.ts";

// The writes are statements that have not run yet, so that each can share a `db.batch` with its owner's row.

export type DataKeyRow = typeof dataKeys.$inferSelect;

/** A key whose time is up is as good as gone, though retention may not have come to it yet. */
function isLive(id: string, now: number) {
  return and(eq(dataKeys.id, id), or(isNull(dataKeys.expiresAt), gt(dataKeys.expiresAt, now)));
}

export async function findDataKey(db: Database, id: string, now: number): Promise<DataKeyRow | null> {
  const [row] = await db.select().from(dataKeys).where(isLive(id, now));
  return row ?? null;
}

export function insertDataKey(db: Database, row: DataKeyRow) {
  return db.insert(dataKeys).values(row);
}

export function setDataKeyExpiry(db: Database, id: string, expiresAt: number, now: number) {
  return db.update(dataKeys).set({ expiresAt }).where(isLive(id, now));
}

export function deleteDataKey(db: Database, id: string) {
  return db.delete(dataKeys).where(eq(dataKeys.id, id));
}
