import { getTableName, type SQL, sql } from "drizzle-orm";
import type { PgTable } from "drizzle-orm/pg-core";
import type { Lifetime } from "../../core/inventory/declarations.ts";
import { isoTime } from "../../core/time.ts";
import type { Database } from "../client.ts";
import type { TableRule } from "../declare.ts";

const BATCH_ROWS = 1000;
/** Fewer, since each brings its children into the same transaction. */
const BATCH_PARENTS = 100;
/** Counting a backlog is itself bounded. */
const MAX_COUNTED = 1_000_000;

/** A rule that acts on rows as they age. */
export type TimedRule = Extract<TableRule, { after: Lifetime }> & {
  /** Such as `generations.delete`. */
  id: string;
  table: PgTable;
};

export function batchSizeOf(rule: TimedRule): number {
  return rule.kind === "delete_with_children" ? BATCH_PARENTS : BATCH_ROWS;
}

/** The condition on the rows that a rule still has to act on. */
function isDue(rule: TimedRule, cutoff: number): SQL {
  const isOld = sql`${rule.from} < ${isoTime(cutoff)}`;
  if (rule.kind === "delete_with_children" && rule.heldBy)
    return sql`${isOld} and (${rule.heldBy.condition}) is not true`;
  const emptied = emptiedBy(rule).map((column) => sql`${column} is not null`);
  return emptied.length > 0 ? sql`${isOld} and (${sql.join(emptied, sql` or `)})` : isOld;
}

function emptiedBy(rule: TimedRule) {
  return rule.kind === "empty" ? rule.columns : rule.kind === "destroy_key" ? [rule.key] : [];
}

export async function countDue(db: Database, rule: TimedRule, cutoff: number) {
  const { rows } = await db.execute<{ due: string; oldest: string | null }>(sql`
    select count(*) as due, min(at) as oldest
    from (select ${rule.from} as at from ${rule.table} where ${isDue(rule, cutoff)} order by 1 limit ${MAX_COUNTED}) as due`);
  const { due = "0", oldest = null } = rows[0] ?? {};
  return { due: Number(due), oldestAt: oldest === null ? null : new Date(oldest).getTime() };
}

/**
 * Applies a rule to one batch of the oldest due rows, as one statement and so one transaction. Rows
 * that another run has locked are left to it. Gives the rows done, and those of each child table.
 */
export async function applyBatch(db: Database, rule: TimedRule, cutoff: number) {
  const children = rule.kind === "delete_with_children" ? rule.children : [];
  const childDeletes = children.map(
    (key, index) =>
      sql`, ${sql.raw(`child_${index}`)} as (delete from ${key.table} where ${key} in (select key from done) returning 1)`,
  );
  const childCounts = children.map((_, index) =>
    sql.raw(`, (select count(*) from child_${index}) as child_${index}`),
  );
  const { rows } = await db.execute<Record<string, string>>(sql`
    with done as (${action(rule, cutoff)}) ${sql.join(childDeletes)},
    marked as (
      insert into retention_marks select ${rule.id}, max(at), count(*) from done having count(*) > 0
      on conflict (rule) do update
      set reached_at = greatest(retention_marks.reached_at, excluded.reached_at), total = retention_marks.total + excluded.total)
    select (select count(*) from done) as done ${sql.join(childCounts)}`);
  const counts = rows[0] ?? {};
  return {
    rows: Number(counts.done),
    children: children.map(({ table }, index) => ({
      table: getTableName(table),
      rows: Number(counts[`child_${index}`]),
    })),
  };
}

/** A statement that acts on one batch, and returns each row's time as `at`. */
function action(rule: TimedRule, cutoff: number): SQL {
  const { table, from } = rule;
  if (rule.kind === "purge_chain")
    return sql`select * from chain_purge(${getTableName(table)}, ${isoTime(cutoff)}, ${BATCH_ROWS}) as at`;
  const batch = sql`ctid = any(array(
    select ctid from ${table} where ${isDue(rule, cutoff)} order by ${from} limit ${batchSizeOf(rule)} for update skip locked))`;
  if (rule.kind === "delete") return sql`delete from ${table} where ${batch} returning ${from} as at`;
  // A child added meanwhile either locks its parent, which is then skipped, or fails this statement
  // on its foreign key. Live work is never left without its parent.
  if (rule.kind === "delete_with_children")
    return sql`delete from ${table} where ${batch} returning ${from} as at, ${rule.key} as key`;
  const nulls = emptiedBy(rule).map(({ name }) => sql`${sql.identifier(name)} = null`);
  // The rule may empty the very column that it counts from.
  const at = sql`coalesce(${from}, ${isoTime(cutoff)})`;
  return sql`update ${table} set ${sql.join(nulls, sql`, `)} where ${batch} returning ${at} as at`;
}
