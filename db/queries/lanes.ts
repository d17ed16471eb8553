import { and, asc, desc, gte, lt, ne, sql } from "drizzle-orm";
import { HOUR_MS } from "../../core/time.ts";
import type { Database } from "../client.ts";
import { generations } from "../schema/calls.ts";
import { laneCounts } from "../schema/lanes.ts";

type LaneCount = typeof laneCounts.$inferSelect;

/** The exact counts of one hour, for the private lanes that had any calls. */
export function countPrivateCalls(db: Database, hour: number) {
  const { lane, receipt, createdAt } = generations;
  return db
    .select({
      lane,
      served: sql`count(${receipt})`.mapWith(Number),
      failed: sql`count(*) - count(${receipt})`.mapWith(Number),
    })
    .from(generations)
    .where(and(gte(createdAt, hour), lt(createdAt, hour + HOUR_MS), ne(lane, "public")))
    .groupBy(lane);
}

/** False if another run has released that hour. */
export async function saveCounts(db: Database, counts: LaneCount[]): Promise<boolean> {
  return (await db.insert(laneCounts).values(counts).onConflictDoNothing().returning()).length > 0;
}

/** Newest first. */
export function listCounts(db: Database, before: number, limit: number): Promise<LaneCount[]> {
  const { hour, lane } = laneCounts;
  return db.select().from(laneCounts).where(lt(hour, before)).orderBy(desc(hour), asc(lane)).limit(limit);
}
