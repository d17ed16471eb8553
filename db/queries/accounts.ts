import { and, eq, gt, notInArray } from "drizzle-orm";
import type { Actor } from "../../core/account/journal.ts";
import { POOLS } from "../../core/tokens/spend.ts";
import type { Database } from "../client.ts";
import { accounts } from "../schema/accounts.ts";
import { appendAudit } from "./audit.ts";

type AccountRow = typeof accounts.$inferSelect;

/** The statements that open an account. They fail if it is open already. */
export function openingOf(db: Database, id: string, name: string | null, actor: Actor, now: number) {
  return [
    db.insert(accounts).values({ id, name, createdAt: now }),
    appendAudit(db, id, [{ at: now, actor, action: "account.opened", subject: id, details: {} }]),
  ] as const;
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

export async function countAccountsAfter(db: Database, cursor: string): Promise<number> {
  return db.$count(accounts, gt(accounts.id, cursor));
}
