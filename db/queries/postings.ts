import { and, eq, gt, inArray, ne, type SQL, sql } from "drizzle-orm";
import type { Entry } from "../../core/account/journal.ts";
import { INFLOWS, type Posting, type Provenance } from "../../core/account/postings.ts";
import { type Pico, sumPico } from "../../core/money/pico.ts";
import type { Database } from "../client.ts";
import { ledger } from "../schema/accounts.ts";
import { postings } from "../schema/postings.ts";

export type PostingRow = typeof postings.$inferSelect;

const POSTINGS_A_TURN = 500;

const IS_DUE = ne(postings.targetPico, postings.postedPico);

/** For the batch that appends these entries to the ledger, and after that. */
export function shipPostings(db: Database, entries: Entry[]) {
  const ids = entries.flatMap(({ change }) =>
    change.type === "balance_posted" ? change.move.postingId : [],
  );
  if (ids.length === 0) return [];
  const postedPico = sql`(select sum(amount_pico) from ${ledger} where posting_id = postings.id)`;
  return [db.update(postings).set({ postedPico }).where(inArray(postings.id, ids))];
}

/** If there are too many for one turn, it is the withdrawals that wait. */
export function readDue(db: Database, accountId: string): Promise<Posting[]> {
  const { targetPico, postedPico, createdAt } = postings;
  return db
    .select()
    .from(postings)
    .where(and(eq(postings.accountId, accountId), IS_DUE))
    .orderBy(sql`${targetPico} < ${postedPico}`, sql`${targetPico} < 0`, createdAt)
    .limit(POSTINGS_A_TURN);
}

export async function readProvenance(db: Database, accountId: string): Promise<Provenance> {
  const { wallet, kind, isFinal, targetPico, postedPico } = postings;
  const isInflow = inArray(kind, INFLOWS);
  const sum = (amount: unknown, where: SQL) => sql`coalesce(sum(${amount}) filter (where ${where}), 0)`;
  const paidIn = sum(targetPico, sql`${isInflow} and ${isFinal}`);
  const rows = await db
    .select({
      wallet: sql<string>`${wallet}`,
      pendingPico: sum(targetPico, sql`${isInflow} and not ${isFinal}`).mapWith(BigInt),
      fundedPico: sql`${paidIn} + ${sum(postedPico, eq(kind, "withdrawal"))}`.mapWith(BigInt),
    })
    .from(postings)
    .where(and(eq(postings.accountId, accountId), inArray(kind, [...INFLOWS, "withdrawal"])))
    .groupBy(wallet);
  return {
    pendingPico: sumPico(rows.map((row) => row.pendingPico)),
    fundedPico: new Map(rows.map((row) => [row.wallet, row.fundedPico])),
  };
}

export function accountsWithDue(db: Database, after: string, limit: number) {
  const { accountId } = postings;
  return db
    .selectDistinct({ id: accountId })
    .from(postings)
    .where(and(IS_DUE, gt(accountId, after)))
    .orderBy(accountId)
    .limit(limit);
}

export async function findPosting(db: Database, id: string): Promise<PostingRow | null> {
  const [row] = await db.select().from(postings).where(eq(postings.id, id));
  return row ?? null;
}

// These are statements that have not run yet, so that each can share a `db.batch` with its cause.

export function addPosting(db: Database, row: typeof postings.$inferInsert) {
  return db.insert(postings).values(row).onConflictDoNothing();
}

export function retarget(db: Database, id: string, targetPico: Pico, onlyIf?: SQL) {
  return db
    .update(postings)
    .set({ targetPico })
    .where(and(eq(postings.id, id), onlyIf));
}
