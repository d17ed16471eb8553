import { gte, sql } from "drizzle-orm";
import type { PgColumn } from "drizzle-orm/pg-core";
import { startOfDay } from "../../core/activity/days.ts";
import { type CallOutcome, isFailure } from "../../core/status/outcomes.ts";
import { rowsOf } from "../bulk.ts";
import type { Database } from "../client.ts";
import { accounts } from "../schema/accounts.ts";
import { callTotals, statusDays, statusWindows } from "../schema/status.ts";

export type TotalRow = typeof callTotals.$inferSelect;
type StatusRow = typeof statusDays.$inferSelect;

/** The calls of one kind in one window. */
export interface Tally extends TotalRow {
  outcome: CallOutcome;
  window: number;
}

const added = (column: PgColumn) => sql`${column} + excluded.${sql.identifier(column.name)}`;

/** Rows go in the order of their keys, so that two isolates cannot deadlock. */
export async function addTallies(db: Database, tallies: Tally[]): Promise<void> {
  const judged = tallies.filter(({ outcome }) => outcome === "served" || isFailure(outcome));
  const addTo = (table: typeof statusDays, startOf: (window: number) => number) => {
    const rows = judged.map(({ window, surface, edgeMs, outcome, calls }) => {
      const served = outcome === "served" ? calls : 0;
      return { start: startOf(window), surface, edgeMs, served, failed: calls - served };
    });
    return db
      .insert(table)
      .select(sql`select start, surface, edge_ms, sum(served), sum(failed) from (${rowsOf(table, rows)}) as seen
        group by 1, 2, 3 order by 1, 2, 3`)
      .onConflictDoUpdate({
        target: [table.start, table.surface, table.edgeMs],
        set: { served: added(table.served), failed: added(table.failed) },
      });
  };
  const { surface, model, provider, outcome, edgeMs, calls, latencyMs, inputTokens, outputTokens, costPico } =
    callTotals;
  const sums = Object.entries({ calls, latencyMs, inputTokens, outputTokens, costPico });
  await db.batch([
    addTo(statusWindows, (window) => window),
    addTo(statusDays, startOfDay),
    db
      .insert(callTotals)
      .select(sql`select surface, model, provider, outcome, edge_ms,
          sum(calls), sum(latency_ms), sum(input_tokens), sum(output_tokens), sum(cost_pico)
        from (${rowsOf(callTotals, tallies)}) as seen group by 1, 2, 3, 4, 5 order by 1, 2, 3, 4, 5`)
      .onConflictDoUpdate({
        target: [surface, model, provider, outcome, edgeMs],
        set: Object.fromEntries(sums.map(([name, column]) => [name, added(column)])),
      }),
  ]);
}

export function readDays(db: Database, from: number): Promise<StatusRow[]> {
  return db.select().from(statusDays).where(gte(statusDays.start, from));
}

export function readWindows(db: Database, from: number): Promise<StatusRow[]> {
  return db.select().from(statusWindows).where(gte(statusWindows.start, from));
}

export function readTotals(db: Database): Promise<TotalRow[]> {
  return db.select().from(callTotals);
}

export async function sumBalances(db: Database): Promise<bigint> {
  const [row] = await db
    .select({ sum: sql`coalesce(sum(${accounts.balancePico}), 0)`.mapWith(BigInt) })
    .from(accounts);
  return row?.sum ?? 0n;
}
