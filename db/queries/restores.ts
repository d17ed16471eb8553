import { and, desc, eq, isNull, ne, notExists, sql } from "drizzle-orm";
import { type AuditEvent, OPERATOR_CHAIN } from "../../core/audit/events.ts";
import type { Database } from "../client.ts";
import { transactions, transfers } from "../schema/chain.ts";
import { restores } from "../schema/restores.ts";
import { appendAudit } from "./audit.ts";

const IS_HOLDING = isNull(restores.releasedAt);

export async function lastRestore(db: Database): Promise<typeof restores.$inferSelect | null> {
  const [row] = await db.select().from(restores).orderBy(desc(restores.restoredAt)).limit(1);
  return row ?? null;
}

/** A restored database does not know what was paid after its backup, and would pay it again. */
export async function arePayoutsHeld(db: Database): Promise<boolean> {
  return (await db.$count(restores, IS_HOLDING)) > 0;
}

export async function releasePayouts(db: Database, event: AuditEvent): Promise<void> {
  await db.batch([
    appendAudit(db, OPERATOR_CHAIN, [event], sql`exists (select from ${restores} where ${IS_HOLDING})`),
    db.update(restores).set({ releasedAt: event.at }).where(IS_HOLDING),
  ]);
}

/** What has left the treasury by transactions that this database did not sign, newest first. */
export function unknownOutflows(db: Database, scope: string, limit: number) {
  const ours = db.select().from(transactions).where(eq(transactions.hash, transfers.txHash));
  return db
    .select()
    .from(transfers)
    .where(
      and(
        eq(transfers.scope, scope),
        eq(transfers.direction, "out"),
        ne(transfers.status, "orphaned"),
        notExists(ours),
      ),
    )
    .orderBy(desc(transfers.block), desc(transfers.logIndex))
    .limit(limit);
}
