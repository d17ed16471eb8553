import { eq, gt, sql } from "drizzle-orm";
import { type AuditEvent, OPERATOR_CHAIN } from "../../core/audit/events.ts";
import type { Database } from "../client.ts";
import { ohttpKeys, relayKeys } from "../schema/ohttp.ts";
import { appendAudit } from "./audit.ts";
import type { Statement } from "./tlog.ts";

export type OhttpKeyRow = typeof ohttpKeys.$inferSelect;
export type RelayKeyRow = typeof relayKeys.$inferSelect;

export function readOhttpKeys(db: Database, endingAfter: number): Promise<OhttpKeyRow[]> {
  return db.select().from(ohttpKeys).where(gt(ohttpKeys.endsAt, endingAfter));
}

export async function hasOhttpKeys(db: Database): Promise<boolean> {
  return (await db.select({ endsAt: ohttpKeys.endsAt }).from(ohttpKeys).limit(1)).length > 0;
}

export function insertOhttpKey(db: Database, row: OhttpKeyRow): Statement {
  return db.insert(ohttpKeys).values(row);
}

/** Oldest first. */
export function readRelayKeys(db: Database): Promise<RelayKeyRow[]> {
  return db.select().from(relayKeys).orderBy(relayKeys.id);
}

export async function insertRelayKey(db: Database, row: RelayKeyRow, event: AuditEvent): Promise<void> {
  await db.batch([db.insert(relayKeys).values(row), appendAudit(db, OPERATOR_CHAIN, [event])]);
}

export async function deleteRelayKey(db: Database, id: string, event: AuditEvent): Promise<boolean> {
  const exists = sql`exists (select from ${relayKeys} where ${relayKeys.id} = ${id} for update)`;
  const [, deleted] = await db.batch([
    appendAudit(db, OPERATOR_CHAIN, [event], exists),
    db.delete(relayKeys).where(eq(relayKeys.id, id)).returning({ id: relayKeys.id }),
  ]);
  return deleted.length > 0;
}
