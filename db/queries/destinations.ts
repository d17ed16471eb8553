import { and, eq, isNotNull, lt, type SQL, sql } from "drizzle-orm";
import type { AuditEvent } from "../../core/audit/events.ts";
import { MAX_DESTINATIONS } from "../../core/notices/deliveries.ts";
import { type OutwardChannel, optIns } from "../../core/notices/preferences.ts";
import { rowsOf } from "../bulk.ts";
import type { Database } from "../client.ts";
import { noticeDeliveries, noticeDestinations } from "../schema/notices.ts";
import { appendAudit } from "./audit.ts";
import { addChoices, lockAccount } from "./notice-preferences.ts";

export type Destination = typeof noticeDestinations.$inferSelect;

const exists = (condition: SQL | undefined) =>
  sql`exists (select from ${noticeDestinations} where ${condition})`;

export function isOnChannel(accountId: string, channel: OutwardChannel): SQL | undefined {
  return and(eq(noticeDestinations.accountId, accountId), eq(noticeDestinations.channel, channel));
}

/** Oldest first. */
export function listDestinations(db: Database, accountId: string, channel: OutwardChannel) {
  return db
    .select()
    .from(noticeDestinations)
    .where(isOnChannel(accountId, channel))
    .orderBy(noticeDestinations.id);
}

/** False, with nothing written, if the account has all that it may. */
export async function insertDestination(db: Database, row: Destination, event: AuditEvent): Promise<boolean> {
  const { accountId, channel, types } = row;
  const hasRoom = lt(db.$count(noticeDestinations, isOnChannel(accountId, channel)), MAX_DESTINATIONS);
  const [, , , inserted] = await db.batch([
    lockAccount(db, accountId),
    // This goes before the insert, so that a destination's first notice is not of its own making.
    appendAudit(db, accountId, [event], hasRoom),
    addChoices(db, accountId, optIns(types ?? [], channel), hasRoom),
    db
      .insert(noticeDestinations)
      .select(sql`${rowsOf(noticeDestinations, [row])} where ${hasRoom}`)
      .returning({ id: noticeDestinations.id }),
  ]);
  return inserted.length > 0;
}

export function cancelDeliveries(db: Database, destinationId: string) {
  return db
    .update(noticeDeliveries)
    .set({ status: "cancelled", dueAt: null })
    .where(and(eq(noticeDeliveries.destinationId, destinationId), isNotNull(noticeDeliveries.dueAt)));
}

/** Null, with nothing written, if it has been deleted since it was read, or if this rotates a secret that has changed. */
export async function updateDestination(
  db: Database,
  read: Destination,
  fields: Partial<Destination>,
  event: AuditEvent,
): Promise<Destination | null> {
  const { id, accountId, channel } = read;
  const hasSameSecret = fields.sealedSecret
    ? eq(noticeDestinations.sealedSecret, read.sealedSecret)
    : undefined;
  const isAsRead = and(eq(noticeDestinations.id, id), hasSameSecret);
  const added = (fields.types ?? []).filter((type) => !read.types?.includes(type));
  const [, , , [updated]] = await db.batch([
    lockAccount(db, accountId),
    appendAudit(db, accountId, [event], exists(isAsRead)),
    addChoices(db, accountId, optIns(added, channel), exists(isAsRead)),
    db.update(noticeDestinations).set(fields).where(isAsRead).returning(),
    ...(fields.enabled === false ? [cancelDeliveries(db, id)] : []),
  ]);
  return updated ?? null;
}

export async function deleteDestination(
  db: Database,
  { id, accountId }: Pick<Destination, "id" | "accountId">,
  event: AuditEvent,
) {
  await db.batch([
    lockAccount(db, accountId),
    appendAudit(db, accountId, [event], exists(eq(noticeDestinations.id, id))),
    db.delete(noticeDestinations).where(eq(noticeDestinations.id, id)),
  ]);
}
