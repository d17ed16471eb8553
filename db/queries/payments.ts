import { and, eq, gt, inArray, isNotNull, isNull, lt, ne, not, or, sql } from "drizzle-orm";
import type { Hex } from "../../core/chain/values.ts";
import type { Database } from "../client.ts";
import { ledger } from "../schema/accounts.ts";
import { generations } from "../schema/calls.ts";
import { transfers } from "../schema/chain.ts";
import { payments } from "../schema/x402.ts";

export type PaymentRow = typeof payments.$inferSelect;

const IS_OPEN_CALL = and(isNotNull(payments.callId), not(payments.isClosed));
/** One with the same nonce and another amount is a deposit. */
const IS_ITS_TRANSFER = and(eq(transfers.id, payments.id), eq(transfers.amountPico, payments.amountPico));

/** True for only one of all that claim an authorization. */
export async function claimPayment(db: Database, row: PaymentRow): Promise<boolean> {
  const claimed = await db.insert(payments).values(row).onConflictDoNothing().returning({ id: payments.id });
  return claimed.length > 0;
}

export async function findPayments(db: Database, ids: string[]): Promise<PaymentRow[]> {
  return ids.length === 0 ? [] : db.select().from(payments).where(inArray(payments.id, ids));
}

export async function findPayment(db: Database, id: string): Promise<PaymentRow | null> {
  return (await findPayments(db, [id]))[0] ?? null;
}

export function claimedPayments(db: Database, scope: string, before: number, after: string, limit: number) {
  const { id, status, createdAt } = payments;
  return db
    .select()
    .from(payments)
    .where(and(eq(status, "claimed"), eq(payments.scope, scope), lt(createdAt, before), gt(id, after)))
    .orderBy(id)
    .limit(limit);
}

// These are statements that have not run yet.

export function noteTransaction(db: Database, id: string, txHash: Hex) {
  return db
    .update(payments)
    .set({ txHash })
    .where(and(eq(payments.id, id), isNull(payments.receipt)));
}

/** The first receipt stands. */
export function markSettled(db: Database, id: string, txHash: Hex, receipt: string) {
  return db
    .update(payments)
    .set({ status: "settled", txHash, receipt })
    .where(and(eq(payments.id, id), isNull(payments.receipt)));
}

export function markFailed(db: Database, id: string) {
  return db
    .update(payments)
    .set({ status: "failed" })
    .where(and(eq(payments.id, id), ne(payments.status, "settled")));
}

export function markPending(db: Database, id: string) {
  return db.update(payments).set({ wasPending: true }).where(eq(payments.id, id));
}

/** Gives a row only to the first that closes it. */
export function closePayment(db: Database, id: string) {
  return db
    .update(payments)
    .set({ isClosed: true })
    .where(and(eq(payments.id, id), not(payments.isClosed)))
    .returning({ id: payments.id });
}

/** Closes the calls that were charged, and those from before `lapsedBefore` whose money has not come. */
export async function closeEnded(db: Database, lapsedBefore: number): Promise<void> {
  const wasCharged = sql`exists (select from ${ledger} where generation_id = payments.call_id)`;
  const isUnpaid = sql`not exists (select from ${transfers} where ${IS_ITS_TRANSFER} and transfers.status <> 'orphaned')`;
  const hasLapsed = and(lt(payments.createdAt, lapsedBefore), isUnpaid);
  await db
    .update(payments)
    .set({ isClosed: true })
    .where(and(IS_OPEN_CALL, or(wasCharged, hasLapsed)));
}

/** The calls whose money has come for good, and that have failed or are from before `before`, with no charge on record. */
export function paidAndUncharged(db: Database, before: number, limit: number) {
  const hasFailed = sql`exists (select from ${generations} where id = payments.call_id and receipt is null)`;
  return db
    .select({
      id: payments.id,
      accountId: sql<string>`${payments.accountId}`,
      callId: sql<string>`${payments.callId}`,
      paidPico: transfers.amountPico,
    })
    .from(payments)
    .innerJoin(transfers, and(IS_ITS_TRANSFER, eq(transfers.status, "final")))
    .where(and(IS_OPEN_CALL, sql`(${hasFailed} or ${lt(payments.createdAt, before)})`))
    .orderBy(payments.id)
    .limit(limit);
}
