import { and, desc, eq, getTableColumns, gte, lt, ne } from "drizzle-orm";
import type { Database } from "../client.ts";
import { attestations } from "../schema/attestation.ts";

export type NewCheck = typeof attestations.$inferInsert;
export type CheckRow = Omit<typeof attestations.$inferSelect, "evidence">;

const { evidence: _evidence, ...WITHOUT_EVIDENCE } = getTableColumns(attestations);

export async function addCheck(db: Database, check: NewCheck): Promise<void> {
  await db.insert(attestations).values(check);
}

export async function hasAnyCheck(db: Database): Promise<boolean> {
  return (await db.select({ id: attestations.id }).from(attestations).limit(1)).length > 0;
}

/** For each enclave and its terms, the newest check since a time that reached it. */
export function latestFindings(db: Database, since: number) {
  const { providerId, model, terms, checkedAt, outcome } = attestations;
  return db
    .selectDistinctOn([providerId, model, terms], WITHOUT_EVIDENCE)
    .from(attestations)
    .where(and(gte(checkedAt, since), ne(outcome, "unreachable")))
    .orderBy(providerId, model, terms, desc(checkedAt));
}

/** Newest first. */
export function checksBefore(
  db: Database,
  providerId: string,
  before: string | undefined,
  limit: number,
): Promise<CheckRow[]> {
  return db
    .select(WITHOUT_EVIDENCE)
    .from(attestations)
    .where(and(eq(attestations.providerId, providerId), before ? lt(attestations.id, before) : undefined))
    .orderBy(desc(attestations.id))
    .limit(limit);
}

export async function findEvidence(db: Database, sha256: string) {
  return (await db.select().from(attestations).where(eq(attestations.sha256, sha256)).limit(1))[0];
}
