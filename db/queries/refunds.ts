import { and, desc, eq, gt, inArray, isNotNull, isNull, lt, type SQL, sql } from "drizzle-orm";
import type { Entry } from "../../core/account/journal.ts";
import { X402_PAYER } from "../../core/account/postings.ts";
import { refundIdOf } from "../../core/refunds/claims.ts";
import { type RefundRule, refundFor } from "../../core/refunds/rules.ts";
import { rowsOf } from "../bulk.ts";
import type { Database } from "../client.ts";
import { transfers } from "../schema/chain.ts";
import { payouts } from "../schema/payouts.ts";
import { refunds } from "../schema/refunds.ts";
import { payments } from "../schema/x402.ts";

export type RefundRow = typeof refunds.$inferSelect;
type Found = Omit<RefundRow, "id" | "receipt" | "isOwedOnChain" | "payoutId">;

/** A statement for the batch that writes their cause. A call that has a refund keeps that one. */
export function addRefunds(db: Database, found: Found[]) {
  const rows = found.map((refund) => ({
    ...refund,
    id: refundIdOf(refund.callId),
    receipt: null,
    isOwedOnChain: refund.keyHash === X402_PAYER,
    payoutId: null,
  }));
  return db.insert(refunds).select(rowsOf(refunds, rows)).onConflictDoNothing();
}

/** A call that blind tokens paid for has nobody to refund. */
export function refundsIn(accountId: string, entries: Entry[], rules: RefundRule[]): Found[] {
  return entries.flatMap(({ at, change }): Found[] => {
    if (change.type !== "hold_settled" || change.spend) return [];
    const { keyHash, generation } = change;
    const refund = refundFor(generation, rules);
    const call = { callId: generation.id, accountId, keyHash, chargedPico: generation.costPico };
    return refund ? [{ ...refund, ...call, createdAt: at }] : [];
  });
}

export function shipRefunds(db: Database, accountId: string, entries: Entry[], rules: RefundRule[]) {
  const found = refundsIn(accountId, entries, rules);
  return found.length > 0 ? [addRefunds(db, found)] : [];
}

export function unissuedRefunds(db: Database, after: string, limit: number): Promise<RefundRow[]> {
  return db
    .select()
    .from(refunds)
    .where(and(isNull(refunds.receipt), gt(refunds.id, after)))
    .orderBy(refunds.id)
    .limit(limit);
}

/** The first receipt stands. */
export function markIssued(db: Database, id: string, receipt: string) {
  return db
    .update(refunds)
    .set({ receipt })
    .where(and(eq(refunds.id, id), isNull(refunds.receipt)));
}

/** Those that are owed to a wallet, for a payment that is final. */
export function refundsToSend(db: Database, limit: number) {
  const { id, accountId, amountPico, createdAt } = refunds;
  return db
    .select({ id, accountId, amountPico, createdAt, wallet: payments.payer })
    .from(refunds)
    .innerJoin(payments, eq(payments.callId, refunds.callId))
    .innerJoin(transfers, and(eq(transfers.id, payments.id), eq(transfers.status, "final")))
    .where(and(sql`${refunds.isOwedOnChain}`, isNotNull(refunds.receipt)))
    .orderBy(id)
    .limit(limit);
}

/** Overtaken if one of them has been taken already. */
export function takeForPayout(db: Database, ids: string[], payoutId: string | null) {
  return db
    .update(refunds)
    .set({ payoutId, isOwedOnChain: sql`case when ${refunds.isOwedOnChain} then false end` })
    .where(inArray(refunds.id, ids));
}

function issued(db: Database, accountId: string, where: SQL | undefined) {
  return db
    .select({ refund: refunds, payout: payouts })
    .from(refunds)
    .leftJoin(payouts, eq(payouts.id, refunds.payoutId))
    .where(and(eq(refunds.accountId, accountId), isNotNull(refunds.receipt), where));
}

/** By their calls, newest first. */
export function listRefunds(db: Database, accountId: string, cursor: string, limit: number) {
  return issued(db, accountId, cursor ? lt(refunds.id, cursor) : undefined)
    .orderBy(desc(refunds.id))
    .limit(limit);
}

export async function findRefund(db: Database, accountId: string, id: string): Promise<RefundRow | null> {
  const [row] = await issued(db, accountId, eq(refunds.id, id));
  return row?.refund ?? null;
}
