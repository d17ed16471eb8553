import { and, ne, sql } from "drizzle-orm";
import { isoTime } from "../../core/time.ts";
import type { Database } from "../client.ts";
import { dailyUsage } from "../schema/activity.ts";
import { DAY, inScope, type Scope } from "./daily-sums.ts";

/** The dearest models, keys or providers are named, and the rest are one row. */
export const MAX_NAMED = 100;
/** As many as a chart can tell apart. */
export const MAX_CHARTED = 5;

export interface Sums {
  calls: number;
  unserved: number;
  prompt_tokens: number;
  completion_tokens: number;
  reasoning_tokens: number;
  cost_pico: string;
  byok_pico: string;
}

export type Way = "day" | "model" | "key" | "provider";

export interface Breakdown {
  /** Each way's rows, dearest first. */
  rows: (Sums & { way: Way; name: string | null })[];
  /** The spend of the dearest models and keys, on each day on which they had a call. */
  daily: { way: Way; name: string; day: string; cost_pico: string }[];
}

const COUNTS = ["calls", "unserved", "prompt_tokens", "completion_tokens", "reasoning_tokens"];
const AMOUNTS = ["cost_pico", "byok_pico"];
const summed = (names: string[], cast = "") =>
  sql.raw(names.map((name) => `sum(${name})${cast} as ${name}`).join());

/** One statement, so that every way adds up to the same. */
export async function sumUsage(db: Database, scope: Scope): Promise<Breakdown> {
  const all = summed([...COUNTS, ...AMOUNTS]);
  const { rows } = await db.execute<{ [Part in keyof Breakdown]: Breakdown[Part] | null }>(sql`
    with cells as materialized (
      select case when grouping(model) = 0 then 'model' when grouping(key_hash) = 0 then 'key' else 'provider' end as way,
             coalesce(model, key_hash, nullif(provider, '')) as name, day_end, ${all}
      from (select *, case when outcome = 'unserved' then calls else 0 end as unserved
            from daily_usage where ${inScope(scope)}) as used
      group by day_end, grouping sets (model, key_hash, provider)
    ), ranked as materialized (
      select way, name, ${all},
             row_number() over (partition by way order by name is null, sum(cost_pico) desc, sum(calls) desc, name) as rank
      from cells group by 1, 2
    ), bounded as (
      select way, case when rank <= ${MAX_NAMED} then name end as name, min(rank) as rank,
             ${summed(COUNTS)}, ${summed(AMOUNTS, "::text")}
      from ranked group by 1, 2
      union all
      select 'day', ${DAY}, 0, ${summed(COUNTS)}, ${summed(AMOUNTS, "::text")}
      from cells where way = 'provider' group by day_end
    ), charted as (
      select way, name, ${DAY} as day, cells.cost_pico::text from cells join ranked using (way, name)
      where rank <= ${MAX_CHARTED} and way <> 'provider'
    )
    select (select json_agg(to_jsonb(bounded) - 'rank' order by rank) from bounded) as rows,
           (select json_agg(charted) from charted) as daily`);
  return { rows: rows[0]?.rows ?? [], daily: rows[0]?.daily ?? [] };
}

/** Served calls, newest day first. */
export function sumByEndpoint(db: Database, scope: Scope) {
  const { dayEnd, model, provider } = dailyUsage;
  const count = (name: string) => sql`sum(${sql.raw(name)})`.mapWith(Number);
  return db
    .select({
      day: DAY,
      model,
      provider,
      calls: count("calls"),
      promptTokens: count("prompt_tokens"),
      completionTokens: count("completion_tokens"),
      reasoningTokens: count("reasoning_tokens"),
      costPico: sql`sum(cost_pico)`.mapWith(BigInt),
      byokPico: sql`sum(byok_pico)`.mapWith(BigInt),
    })
    .from(dailyUsage)
    .where(and(inScope(scope), ne(dailyUsage.outcome, "unserved")))
    .groupBy(dayEnd, model, provider)
    .orderBy(sql`${dayEnd} desc`, model, provider);
}

/** Charges and purchases of blind tokens since a midnight, and when the account was opened. */
export async function sumSpendSince(db: Database, accountId: string, midnight: number) {
  const since = isoTime(midnight);
  const { rows } = await db.execute<{ spent: string; created_at: string }>(sql`
    select created_at,
      (select coalesce(sum(cost_pico), 0) from daily_usage where account_id = ${accountId} and day_end > ${since})
      - (with purchases as materialized (
           -- Apart from the test of time, which would draw the planner to an index that has every charge too.
           select amount_pico, created_at from ledger where account_id = ${accountId} and kind = 'purchase')
         select coalesce(sum(amount_pico), 0) from purchases where created_at >= ${since}) as spent
    from accounts where id = ${accountId}`);
  const { spent = "0", created_at = since } = rows[0] ?? {};
  return { spentPico: BigInt(spent), openedAt: new Date(created_at).getTime() };
}
