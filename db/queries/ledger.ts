import { and, asc, eq, gt } from "drizzle-orm";
import type { Database } from "../client.ts";
import { ledger } from "../schema/accounts.ts";

/** Oldest first. */
export function listMovements(db: Database, accountId: string, afterSeq: number | null, limit: number) {
  return db
    .select()
    .from(ledger)
    .where(and(eq(ledger.accountId, accountId), afterSeq === null ? undefined : gt(ledger.seq, afterSeq)))
    .orderBy(asc(ledger.seq))
    .limit(limit);
}
