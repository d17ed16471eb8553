import { and, eq, gte, inArray, lt, max, min, sql } from "drizzle-orm";
import type { Hex } from "../../core/chain/values.ts";
import type { Database } from "../client.ts";
import { transactions } from "../schema/chain.ts";
import { payouts } from "../schema/payouts.ts";

export type TransactionRow = typeof transactions.$inferSelect;
type TransactionStatus = TransactionRow["status"];

interface Signatory {
  chainId: number;
  sender: Hex;
}

const IS_OPEN = inArray(transactions.status, ["signed", "displaced"]);

function signedBy({ chainId, sender }: Signatory) {
  return and(eq(transactions.chainId, chainId), eq(transactions.sender, sender));
}

export async function findTransaction(db: Database, id: string): Promise<TransactionRow | null> {
  const [row] = await db.select().from(transactions).where(eq(transactions.id, id));
  return row ?? null;
}

export async function nextNonce(db: Database, signatory: Signatory): Promise<number> {
  const [row] = await db
    .select({ nonce: max(transactions.nonce) })
    .from(transactions)
    .where(signedBy(signatory));
  return (row?.nonce ?? -1) + 1;
}

/** Does nothing if the id has a row, and fails if the nonce has. */
export function addTransaction(db: Database, row: typeof transactions.$inferInsert) {
  return db.insert(transactions).values(row).onConflictDoNothing({ target: transactions.id });
}

/** Keeps anything from being signed under an id, unless something has been. */
export function voidTransaction(db: Database, id: string, now: number) {
  return addTransaction(db, { id, status: "void", createdAt: now });
}

/** Those from a nonce on, in order. A displaced one is left out, since it may have been cancelled. */
export function signedFrom(db: Database, signatory: Signatory, nonce: number, limit: number) {
  return db
    .select()
    .from(transactions)
    .where(and(signedBy(signatory), eq(transactions.status, "signed"), gte(transactions.nonce, nonce)))
    .orderBy(transactions.nonce)
    .limit(limit);
}

/** Those before a nonce, in order. The displaced come last, since they may stay for good. */
export function openBefore(db: Database, signatory: Signatory, nonce: number, limit: number) {
  return db
    .select()
    .from(transactions)
    .where(and(signedBy(signatory), IS_OPEN, lt(transactions.nonce, nonce)))
    .orderBy(eq(transactions.status, "displaced"), transactions.nonce)
    .limit(limit);
}

export async function markTransaction(db: Database, id: string, status: TransactionStatus): Promise<void> {
  await db
    .update(transactions)
    .set({ status })
    .where(and(eq(transactions.id, id), IS_OPEN));
}

/**
 * Takes up again what a reorganisation deeper than finality has undone, since nothing later can land without it.
 * A payout that reverted has been given back, so that must not have another chance.
 */
export async function reopenFrom(db: Database, signatory: Signatory, nonce: number): Promise<void> {
  const isPayout = sql`exists (select from ${payouts} where payouts.id = transactions.id)`;
  const mayGoAgain = sql`(status = 'succeeded' or status = 'reverted' and not ${isPayout})`;
  await db
    .update(transactions)
    .set({ status: "signed" })
    .where(and(signedBy(signatory), gte(transactions.nonce, nonce), mayGoAgain));
}

/** When the oldest transaction that is not final was signed. */
export async function oldestOpen(db: Database, signatory: Signatory): Promise<number | null> {
  const [row] = await db
    .select({ at: min(transactions.createdAt) })
    .from(transactions)
    .where(and(signedBy(signatory), eq(transactions.status, "signed")));
  return row?.at ?? null;
}
