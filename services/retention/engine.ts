import { type Lifetimes, lifetimeMs, type Retention } from "../../core/inventory/declarations.ts";
import type { Database } from "../../db/client.ts";
import type { DeclaredTable } from "../../db/declare.ts";
import { applyBatch, batchSizeOf, countDue, type TimedRule } from "../../db/queries/retention.ts";
import { describeError, log } from "../log.ts";

/** With batches of 1,000 and a tick a minute, a rule can keep up with 28 million rows a day. */
const BATCHES_A_TICK = 20;

export interface Scope {
  db: Database;
  tables: DeclaredTable[];
  lifetimes: Lifetimes;
  now: number;
}

/** Each rule that acts in time, with the same rule as the inventory shows it. */
export function timedRules(tables: DeclaredTable[]): { rule: TimedRule; declared: Retention }[] {
  return tables.flatMap(({ table, rules, store }) =>
    rules.flatMap((rule, index) => {
      if (!("after" in rule)) return [];
      const isFirstOfKind = rules.findIndex(({ kind }) => kind === rule.kind) === index;
      const id = `${store.name}.${rule.kind}${isFirstOfKind ? "" : `.${rule.from.name}`}`;
      return { rule: { ...rule, id, table }, declared: store.retention[index] as Retention };
    }),
  );
}

function cutoffOf(rule: TimedRule, { lifetimes, now }: Scope): number | null {
  const ms = lifetimeMs(rule.after, lifetimes);
  return ms === null ? null : now - ms;
}

/** What each rule would take if it ran to its end now. It changes nothing. */
export async function previewRetention(scope: Scope) {
  const previews = [];
  for (const { rule, declared } of timedRules(scope.tables)) {
    const cutoff = cutoffOf(rule, scope);
    const found = cutoff === null ? { due: 0, oldestAt: null } : await countDue(scope.db, rule, cutoff);
    previews.push({ id: rule.id, declared, ...found });
  }
  return previews;
}

interface Tick {
  /** Rows by rule, and under `<rule>.<table>` for a rule's children. */
  counts: Record<string, number>;
  /** The rows that are due and were left for a later tick. */
  backlog: number;
  /** Whether another tick could go on at once. A failed rule's backlog does not count. */
  hasMore: boolean;
  /** The rules that failed. The others still ran. */
  failed: string[];
}

/** Runs every rule for a bounded number of batches. It keeps no cursor: the next tick finds what is left. */
export async function runRetention(scope: Scope): Promise<Tick> {
  const tick: Tick = { counts: {}, backlog: 0, hasMore: false, failed: [] };
  for (const { rule } of timedRules(scope.tables)) {
    const cutoff = cutoffOf(rule, scope);
    if (cutoff === null) continue;
    try {
      await runRule(scope.db, rule, cutoff, tick);
    } catch (error) {
      tick.failed.push(rule.id);
      log("retention_failed", { rule: rule.id, ...describeError(error) });
      const left = await countDue(scope.db, rule, cutoff).catch(() => null);
      tick.backlog += left?.due ?? 0;
    }
    const rows = tick.counts[rule.id] ?? 0;
    if (rows > 0) log("retention_applied", { rule: rule.id, rows });
  }
  return tick;
}

async function runRule(db: Database, rule: TimedRule, cutoff: number, tick: Tick): Promise<void> {
  const count = (name: string, rows: number) => {
    tick.counts[name] = (tick.counts[name] ?? 0) + rows;
  };
  for (let batch = 0; batch < BATCHES_A_TICK; batch++) {
    const { rows, children } = await applyBatch(db, rule, cutoff);
    count(rule.id, rows);
    for (const child of children) count(`${rule.id}.${child.table}`, child.rows);
    if (rows < batchSizeOf(rule)) return;
  }
  const { due } = await countDue(db, rule, cutoff);
  tick.backlog += due;
  tick.hasMore ||= due > 0;
}
