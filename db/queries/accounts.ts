import { and, eq, gt, inArray, isNull, notInArray, type SQL, sql } from "drizzle-orm";
import { type Book, emptyBook } from "../../core/account/book.ts";
import { OPERATOR } from "../../core/account/journal.ts";
import { NO_SPEND, type Period, periodStart } from "../../core/account/spend.ts";
import { isoTime } from "../../core/time.ts";
import { POOLS } from "../../core/tokens/spend.ts";
import type { Database } from "../client.ts";
import { accounts, ledger } from "../schema/accounts.ts";
import { apiKeys } from "../schema/keys.ts";
import { appendAudit } from "./audit.ts";

export type AccountRow = typeof accounts.$inferSelect;

export async function insertAccount(
  db: Database,
  id: string,
  name: string | null,
  now: number,
): Promise<void> {
  await db.batch([
    db.insert(accounts).values({ id, name, createdAt: now }),
    appendAudit(db, id, [{ at: now, actor: OPERATOR, action: "account.opened", subject: id, details: {} }]),
  ]);
}

export async function findAccount(db: Database, id: string): Promise<AccountRow | null> {
  const [row] = await db.select().from(accounts).where(eq(accounts.id, id));
  return row ?? null;
}

export async function pageOfAccounts(db: Database, cursor: string | null, limit: number, hasPools = true) {
  const rows = await db
    .select()
    .from(accounts)
    .where(and(gt(accounts.id, cursor ?? ""), hasPools ? undefined : notInArray(accounts.id, POOLS)))
    .orderBy(accounts.id)
    .limit(limit + 1);
  const page = rows.slice(0, limit);
  return { accounts: page, nextCursor: rows.length > limit ? (page.at(-1)?.id ?? null) : null };
}

/** An account's book as of the last shipped entry, without holds. Null if there is no such account. */
export async function rebuildBook(db: Database, accountId: string, now: number): Promise<Book | null> {
  const [[account], keys, spends, byokSpends, movements] = await db.batch([
    db.select().from(accounts).where(eq(accounts.id, accountId)),
    db
      .select()
      .from(apiKeys)
      .where(and(eq(apiKeys.accountId, accountId), isNull(apiKeys.deletedAt))),
    spendByKey(db, accountId, sql`-${ledger.amountPico}`, now),
    spendByKey(db, accountId, sql`${ledger.byokPico}`, now),
    db
      .select()
      .from(ledger)
      .where(and(eq(ledger.accountId, accountId), inArray(ledger.kind, ["credit", "adjustment"]))),
  ]);
  if (!account) return null;

  const book = {
    ...emptyBook(accountId),
    seq: account.journalSeq,
    clock: now,
    balancePico: account.balancePico,
    settingsVersion: account.settingsVersion,
  };
  book.spentPico = spends.reduce((sum, { totalPico }) => sum + totalPico, 0n);
  const byKey = (rows: typeof spends) =>
    new Map(rows.map(({ keyHash, ...spend }) => [keyHash, { ...spend, lastAt: now }]));
  const [spendOf, byokSpendOf] = [byKey(spends), byKey(byokSpends)];
  for (const { accountId: _account, seq: _seq, deletedAt: _deleted, ...row } of keys) {
    // Only a deleted key loses its name.
    const settings = { ...row, name: row.name ?? "" };
    book.keys.set(settings.hash, {
      settings,
      heldPico: 0n,
      spend: spendOf.get(settings.hash) ?? NO_SPEND,
      byokSpend: byokSpendOf.get(settings.hash),
      recent: [],
    });
  }
  for (const { kind, reference, amountPico } of movements) {
    if ((kind === "credit" || kind === "adjustment") && reference !== null)
      book.movements.set(reference, { kind, reference, amountPico });
  }
  return book;
}

/** Sums an amount over each key's charges and purchases that have one: in all, and in the present periods. */
function spendByKey(db: Database, accountId: string, amount: SQL, now: number) {
  const since = (period: Period) => {
    const start = isoTime(periodStart(period, now));
    return sql`coalesce(sum(${amount}) filter (where ${ledger.createdAt} >= ${start}), 0)`.mapWith(BigInt);
  };
  return db
    .select({
      keyHash: ledger.keyHash,
      totalPico: sql`sum(${amount})`.mapWith(BigInt),
      dailyPico: since("daily"),
      weeklyPico: since("weekly"),
      monthlyPico: since("monthly"),
    })
    .from(ledger)
    .where(
      and(
        eq(ledger.accountId, accountId),
        inArray(ledger.kind, ["charge", "purchase"]),
        sql`${amount} is not null`,
      ),
    )
    .groupBy(ledger.keyHash);
}

export async function countAccountsAfter(db: Database, cursor: string): Promise<number> {
  return db.$count(accounts, gt(accounts.id, cursor));
}
