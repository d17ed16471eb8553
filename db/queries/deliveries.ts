import { and, desc, eq, exists, getTableColumns, lte, ne, sql } from "drizzle-orm";
import type { BatchItem } from "drizzle-orm/batch";
import type { DeliveryStatus, Progress } from "../../core/notices/deliveries.ts";
import type { Draft, Notice } from "../../core/notices/notice.ts";
import { isoTime } from "../../core/time.ts";
import type { Database } from "../client.ts";
import { noticeDeliveries, noticeDestinations, noticePreferences, notices } from "../schema/notices.ts";
import { cancelDeliveries, type Destination } from "./destinations.ts";
import { placeOf } from "./inbox.ts";
import { raiseNotices } from "./notices.ts";

type DeliveryRow = typeof noticeDeliveries.$inferSelect;
export type Delivery = Progress & Pick<Notice, "type" | "at"> & { noticeId: string };

const isFor = (destinationId: string) => eq(noticeDeliveries.destinationId, destinationId);
const isOne = (destinationId: string, noticeId: string) =>
  and(isFor(destinationId), eq(noticeDeliveries.noticeId, noticeId));
const isFree = (now: number) =>
  and(eq(noticeDestinations.enabled, true), lte(noticeDestinations.busyUntil, now));

/** The destinations that have something due and no sender. Those that were served longest ago come first. */
export function dueDestinations(db: Database, accountId: string | null, now: number, limit: number) {
  const due = db
    .select({ place: noticeDeliveries.place })
    .from(noticeDeliveries)
    .where(and(eq(noticeDeliveries.destinationId, noticeDestinations.id), lte(noticeDeliveries.dueAt, now)));
  const ofAccount = accountId === null ? undefined : eq(noticeDestinations.accountId, accountId);
  return db
    .select({ id: noticeDestinations.id, accountId: noticeDestinations.accountId })
    .from(noticeDestinations)
    .where(and(ofAccount, isFree(now), exists(due)))
    .orderBy(noticeDestinations.busyUntil)
    .limit(limit);
}

/**
 * Takes a destination for one sender, and gives what has been due there longest. Null if another has it, or
 * nothing is due. The read is a statement of its own, so it sees all that the last sender wrote.
 */
export async function takeTurn(db: Database, destinationId: string, now: number, busyUntil: number) {
  const isDue = and(isFor(destinationId), lte(noticeDeliveries.dueAt, now));
  const [[destination], [next]] = await db.batch([
    db
      .update(noticeDestinations)
      .set({ busyUntil })
      .where(
        and(
          eq(noticeDestinations.id, destinationId),
          isFree(now),
          sql`exists (select from ${noticeDeliveries} where ${isDue})`,
        ),
      )
      .returning(),
    db
      .select({ delivery: noticeDeliveries, notice: notices, quietHours: noticePreferences.quietHours })
      .from(noticeDeliveries)
      .innerJoin(notices, eq(notices.id, noticeDeliveries.noticeId))
      .leftJoin(noticePreferences, eq(noticePreferences.accountId, notices.accountId))
      .where(isDue)
      .orderBy(noticeDeliveries.dueAt, noticeDeliveries.place)
      .limit(1),
  ]);
  return destination ? { destination, next } : null;
}

/** Lets go of a destination, with what came of the turn. */
export async function endTurn(db: Database, taken: Destination, now: number, writes: BatchItem<"pg">[] = []) {
  const isStillOurs = and(
    eq(noticeDestinations.id, taken.id),
    eq(noticeDestinations.busyUntil, taken.busyUntil),
  );
  await db.batch([db.update(noticeDestinations).set({ busyUntil: now }).where(isStillOurs), ...writes]);
}

/** Does nothing if the hours have been changed since they were read. */
export function holdDelivery(
  db: Database,
  { destinationId, noticeId }: DeliveryRow,
  until: number,
  hours: object,
) {
  const areSameHours = sql`exists (select from ${noticePreferences} join ${noticeDestinations} using (account_id)
    where id = ${destinationId} and quiet_hours = ${JSON.stringify(hours)}::jsonb)`;
  return db
    .update(noticeDeliveries)
    .set({ status: "held", dueAt: until })
    .where(and(isOne(destinationId, noticeId), ne(noticeDeliveries.status, "cancelled"), areSameHours));
}

/** One that was cancelled meanwhile stays so, unless it got through. */
export function recordAttempt(db: Database, before: DeliveryRow, progress: Progress) {
  const stillCounts = progress.status === "delivered" ? undefined : ne(noticeDeliveries.status, "cancelled");
  const isAsRead = eq(noticeDeliveries.attempts, before.attempts);
  return db
    .update(noticeDeliveries)
    .set(progress)
    .where(and(isOne(before.destinationId, before.noticeId), isAsRead, stillCounts));
}

export function giveUp(db: Database, { id, accountId }: Destination, isGone: boolean, notice: Draft) {
  const disable = db.update(noticeDestinations).set({ enabled: false }).where(eq(noticeDestinations.id, id));
  return [...(isGone ? [disable, cancelDeliveries(db, id)] : []), ...raiseNotices(db, accountId, [notice])];
}

/** For a test event, which is sent without waiting for a turn. */
export async function recordTest(db: Database, destinationId: string, notice: Notice, progress: Progress) {
  const { id, accountId, type, at } = notice;
  await db.execute(sql`
    with written as (
      insert into notices (id, account_id, type, data, at, in_inbox)
      values (${id}, ${accountId}, ${type}, ${JSON.stringify(notice.data)}::jsonb, ${isoTime(at)}, false) returning place)
    insert into notice_deliveries (destination_id, notice_id, place, status, attempts, history)
    select destination.id, ${id}, place, ${progress.status}, ${progress.attempts}, ${JSON.stringify(progress.history)}::jsonb
    from written, notice_destinations as destination where destination.id = ${destinationId}`);
}

function selectDeliveries(db: Database) {
  return db
    .select({ ...getTableColumns(noticeDeliveries), type: notices.type, at: notices.at })
    .from(noticeDeliveries)
    .innerJoin(notices, eq(notices.id, noticeDeliveries.noticeId));
}

/** Newest first. */
export function listDeliveries(
  db: Database,
  { id, accountId }: Destination,
  { cursor, limit, status }: { cursor: string; limit: number; status?: DeliveryStatus },
): Promise<Delivery[]> {
  const isOlder = cursor ? sql`${noticeDeliveries.place} < ${placeOf(accountId, cursor)}` : undefined;
  return selectDeliveries(db)
    .where(and(isFor(id), isOlder, status && eq(noticeDeliveries.status, status)))
    .orderBy(desc(noticeDeliveries.place))
    .limit(limit);
}

/** Makes a delivery due now, unless it is waiting for the end of quiet hours. */
export async function queueAgain(db: Database, destinationId: string, noticeId: string, now: number) {
  const isNotHeld = ne(noticeDeliveries.status, "held");
  const [, [delivery]] = await db.batch([
    db
      .update(noticeDeliveries)
      .set({ status: "pending", dueAt: now })
      .where(and(isOne(destinationId, noticeId), isNotHeld)),
    selectDeliveries(db).where(isOne(destinationId, noticeId)),
  ]);
  return delivery ?? null;
}
