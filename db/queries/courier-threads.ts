import { and, eq, exists, gt, lt, lte, notExists, type SQL, sql } from "drizzle-orm";
import { type AuditEvent, OPERATOR_CHAIN } from "../../core/audit/events.ts";
import type { Database } from "../client.ts";
import { courierBindings, courierThreads } from "../schema/courier.ts";
import { dataKeys } from "../schema/data-keys.ts";
import { appendAudit } from "./audit.ts";
import { castVote, type Vote } from "./courier-feedback.ts";
import { type DataKeyRow, insertDataKey } from "./data-keys.ts";

export type ThreadRow = Pick<typeof courierThreads.$inferSelect, "id" | "connection" | "channel">;

/** A thread's keys sort by when they were made. The id has no punctuation, which a collation might skip. */
export const threadKeyId = (threadId: string, timeHex = "") => `thread${threadId}${timeHex}`;

function setDue(db: Database, { id, connection, channel }: ThreadRow, dueAt: number, setWhere?: SQL) {
  return db
    .insert(courierThreads)
    .values({ id, connection, channel, dueAt })
    .onConflictDoUpdate({ target: courierThreads.id, set: { dueAt }, setWhere });
}

/** Only older keys go, so a request that arrives late cannot take a newer one. */
function deleteKeysBefore(db: Database, threadId: string, keyId: string) {
  return db.delete(dataKeys).where(and(gt(dataKeys.id, threadKeyId(threadId)), lt(dataKeys.id, keyId)));
}

export async function addThreadKey(db: Database, thread: ThreadRow, key: DataKeyRow): Promise<void> {
  await db.batch([insertDataKey(db, key), setDue(db, thread, key.createdAt)]);
}

/**
 * `bindingAt` is when the binding that `dueAt` goes by was saved, or null for none. A thread whose
 * isolate has not seen a later change stays due as it was, so that the sweep comes back.
 */
export async function recordThread(
  db: Database,
  thread: ThreadRow,
  { dueAt, bindingAt }: { dueAt: number; bindingAt: number | null },
  keptFrom: string,
) {
  const { connection, channel, updatedAt } = courierBindings;
  const isItsOwn = and(eq(connection, thread.connection), eq(channel, thread.channel));
  const binding = (more?: SQL) => db.select({ channel }).from(courierBindings).where(and(isItsOwn, more));
  const isCurrent = bindingAt === null ? notExists(binding()) : exists(binding(eq(updatedAt, bindingAt)));
  await db.batch([deleteKeysBefore(db, thread.id, keptFrom), setDue(db, thread, dueAt, isCurrent)]);
}

export async function forgetThread(db: Database, id: string, keptFrom: string): Promise<void> {
  await db.batch([
    deleteKeysBefore(db, id, keptFrom),
    db.delete(courierThreads).where(eq(courierThreads.id, id)),
  ]);
}

export async function pageOfDueThreads(db: Database, after: string | null, limit: number, now: number) {
  const { id, dueAt } = courierThreads;
  const rows = await db
    .select({ id })
    .from(courierThreads)
    .where(and(lte(dueAt, now), gt(id, after ?? "")))
    .orderBy(id)
    .limit(limit);
  return rows.map((row) => row.id);
}

/** A thread sends its entries in the order of `seq`, and may send one again. */
export async function recordEntry(
  db: Database,
  threadId: string,
  seq: number,
  event: AuditEvent,
  vote?: Vote,
) {
  const { id, recordedSeq } = courierThreads;
  const isBehind = and(eq(id, threadId), lt(recordedSeq, seq));
  await db.batch([
    db.select({ id }).from(courierThreads).where(eq(id, threadId)).for("update"),
    appendAudit(db, OPERATOR_CHAIN, [event], sql`exists (select from ${courierThreads} where ${isBehind})`),
    ...(vote ? [castVote(db, vote)] : []),
    db.update(courierThreads).set({ recordedSeq: seq }).where(isBehind),
  ]);
}
