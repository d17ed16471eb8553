import { and, type SQL, sql } from "drizzle-orm";
import type { Counts } from "../../core/reports/counts.ts";
import type { OfferCounts } from "../../core/reports/reliability.ts";
import type { OfferSums } from "../../core/reports/savings.ts";
import type { Database } from "../client.ts";
import { DAY, inScope, type Scope } from "./daily-sums.ts";

/** Without a key or a team, the rows that sum the whole account. */
function rowsIn(scope: Scope, model: string | undefined): SQL {
  const { keyHash, teamId } = scope.filters;
  const where = and(
    inScope(scope),
    keyHash || teamId ? undefined : sql`key_hash = ''`,
    model ? sql`model = ${model}` : undefined,
  );
  return sql`select * from daily_reports where ${where}`;
}

/**
 * Adds up a column of counts over the rows of `kept`, as `counts`, for each value of `by`. The totals are
 * materialized, or Postgres sorts every count for the sake of the second grouping.
 */
function added(column: string, by: string, total = "sum(value::int8)"): SQL {
  return sql.raw(`
    with totals as materialized (select ${by}, key, ${total} as total from kept, jsonb_each(${column}) group by ${by}, key)
    select ${by}, jsonb_object_agg(key, total) as counts from totals group by ${by}`);
}

/** Postgres guesses at 100 counts to a row, and would spend longer compiling the query than running it. */
async function firstRow<Row extends Record<string, unknown>>(
  db: Database,
  query: SQL,
): Promise<Row | undefined> {
  const [, { rows }] = await db.batch([db.execute(sql`set local jit = off`), db.execute(query)]);
  return rows[0] as Row | undefined;
}

const OFFER = "model, provider";

/** One statement, so that the days and the offers add up to the same. */
export async function countCalls(db: Database, scope: Scope, model?: string) {
  const columns = ["endings", "attempts", "durations", "first_tokens"];
  const fields = sql.raw(columns.map((name) => `coalesce(${name}.counts, '{}') as ${name}`).join());
  const joins = columns.map(
    (name) => sql`left join (${added(name, OFFER)}) as ${sql.raw(name)} using (model, provider)`,
  );
  type Day = { day: string; endings: Counts };
  const row = await firstRow<{ offers: OfferCounts[] | null; days: Day[] | null }>(
    db,
    sql`
    with kept as materialized (${rowsIn(scope, model)}), offers as (
      select model, provider, ${fields} from (select distinct model, provider from kept) as used ${sql.join(joins, sql` `)}
    ), days as (
      select ${DAY} as day, counts as endings
      from (${added("endings", "day_end")}) as counted
    )
    select (select json_agg(offers) from offers) as offers, (select json_agg(days) from days) as days`,
  );
  return { offers: row?.offers ?? [], days: row?.days ?? [] };
}

export async function sumSavings(db: Database, scope: Scope, model?: string): Promise<OfferSums[]> {
  const amounts = ["cost_pico", "cached_pico", "prompt_cache_pico", "discount_pico"];
  const row = await firstRow<{ offers: OfferSums[] | null }>(
    db,
    sql`
    with kept as materialized (${rowsIn(scope, model)} and provider <> ''), sums as (
      select model, provider, ${sql.raw(amounts.map((name) => `sum(${name})::text as ${name}`).join())},
             coalesce(sum((endings -> 'cached')::numeric), 0) as cached_calls, sum(unpriced) as unpriced,
             max(longest_in) as longest_in, max(longest_out) as longest_out
      from kept group by model, provider
    ), offers as (
      select sums.*, coalesce(counts, '{}') as movable
      from sums left join (${added("movable", OFFER, "sum(value::numeric)::text")}) as moved using (model, provider)
    )
    select json_agg(offers) as offers from offers`,
  );
  return row?.offers ?? [];
}
