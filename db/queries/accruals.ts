import { and, eq, gte, lt, type SQL, sql } from "drizzle-orm";
import type { PgColumn } from "drizzle-orm/pg-core";
import type { Entry } from "../../core/account/journal.ts";
import type { RefundRule } from "../../core/refunds/rules.ts";
import { WHOLE_BPS } from "../../core/settlement/terms.ts";
import { costToOperator } from "../../core/settlement/totals.ts";
import { isoTime } from "../../core/time.ts";
import type { Database } from "../client.ts";
import { hourlyTotals } from "../schema/settlement.ts";
import { refundsIn } from "./refunds.ts";

const SUMMED = [
  "calls",
  "prompt_tokens",
  "completion_tokens",
  "charged_pico",
  "refunded_pico",
  "cost_pico",
  "owed_pico",
  "royalty_pico",
];

const eachSum = (write: (column: string) => string) => sql.raw(SUMMED.map(write).join(", "));

/** Rounded down for each call, so that the sum does not depend on which calls shipped together. */
const shareOf = (amount: SQL, payee: SQL) =>
  sql`div(${amount} * coalesce((select share_bps from payee_shares
    where payee_id = ${payee} and since <= served.at order by revision desc limit 1), 0), ${WHOLE_BPS})`;

/**
 * For a shipment, after it has locked its account and before it appends to the ledger. Each served call has a line
 * there, which retention never deletes, so the ledger's end tells which of these were shipped before.
 */
export function shipAccruals(db: Database, accountId: string, entries: Entry[], rules: RefundRule[]) {
  const refunded = new Map(
    refundsIn(accountId, entries, rules).map((found) => [found.callId, found.amountPico]),
  );
  const served = entries.flatMap(({ seq, at, change }) => {
    if (change.type !== "hold_settled" || change.generation.provider === null) return [];
    const { id, provider, model, usage, costPico } = change.generation;
    return {
      seq,
      at: isoTime(at),
      provider,
      model,
      prompt: usage.prompt,
      completion: usage.completion,
      charged: String(costPico),
      refunded: String(refunded.get(id) ?? 0n),
      cost: String(costToOperator(change.generation)),
    };
  });
  if (served.length === 0) return [];
  const accrue = db.execute(sql`
    insert into accruals (hour, provider, model, ${eachSum((column) => column)})
    select date_trunc('hour', at, 'UTC'), provider, model, count(*), sum(prompt), sum(completion),
      sum(charged), sum(refunded), sum(cost),
      sum(${shareOf(sql`cost`, sql`'provider:' || provider`)}), sum(${shareOf(sql`charged`, sql`'royalty:' || model`)})
    from jsonb_to_recordset(${JSON.stringify(served)}::jsonb) as served(seq bigint, at timestamptz, provider text,
      model text, prompt bigint, completion bigint, charged numeric, refunded numeric, cost numeric)
    where seq > (select coalesce(max(seq), 0) from ledger where account_id = ${accountId})
    group by 1, 2, 3`);
  return [accrue];
}

/** Moves accruals into the hours' totals and the payees' balances, and gives how many. Runs take turns. */
export async function foldAccruals(db: Database, limit: number): Promise<number> {
  const [, { rows }] = await db.batch([
    db.execute(sql`select pg_advisory_xact_lock(hashtext('accruals'))`),
    db.execute<{ count: string }>(sql`
      with taken as (
        delete from accruals where ctid = any (array(select ctid from accruals limit ${limit})) returning *),
      totalled as (
        insert into hourly_totals (hour, provider, model, ${eachSum((column) => column)})
        select hour, provider, model, ${eachSum((column) => `sum(${column})`)} from taken group by 1, 2, 3
        on conflict on constraint hourly_totals_pk do update
        set ${eachSum((column) => `${column} = hourly_totals.${column} + excluded.${column}`)}),
      earned (id, pico) as (
        select 'provider:' || provider, sum(owed_pico) from taken group by 1
        union all select 'royalty:' || model, sum(royalty_pico) from taken group by 1),
      credited as (
        update payees set accrued_pico = accrued_pico + pico from earned where payees.id = earned.id and pico > 0)
      select count(*) from taken`),
  ]);
  return Number(rows[0]?.count);
}

export interface Place {
  start: number;
  provider: string;
  model: string;
}

interface TotalsQuery {
  start: number;
  end: number;
  provider?: string;
  model?: string;
  by: "hour" | "day" | "period";
  after?: Place;
  limit: number;
}

/** A page of totals, oldest first, and the sums of all pages. */
export async function readTotals(db: Database, query: TotalsQuery) {
  const { hour, provider, model } = hourlyTotals;
  const sum = (column: PgColumn) => sql`coalesce(sum(${column}), 0)`;
  const sums = {
    calls: sum(hourlyTotals.calls).mapWith(Number),
    promptTokens: sum(hourlyTotals.promptTokens).mapWith(Number),
    completionTokens: sum(hourlyTotals.completionTokens).mapWith(Number),
    chargedPico: sum(hourlyTotals.chargedPico).mapWith(BigInt),
    refundedPico: sum(hourlyTotals.refundedPico).mapWith(BigInt),
    costPico: sum(hourlyTotals.costPico).mapWith(BigInt),
    owedPico: sum(hourlyTotals.owedPico).mapWith(BigInt),
    royaltyPico: sum(hourlyTotals.royaltyPico).mapWith(BigInt),
  };
  const isAsked = and(
    gte(hour, query.start),
    lt(hour, query.end),
    query.provider ? eq(provider, query.provider) : undefined,
    query.model ? eq(model, query.model) : undefined,
  );
  const { by, after } = query;
  const start =
    by === "period" ? sql`${isoTime(query.start)}::timestamptz` : sql`date_trunc(${by}, ${hour}, 'UTC')`;
  const isLater =
    after &&
    sql`(${start}, ${provider}, ${model}) > (${isoTime(after.start)}, ${after.provider}, ${after.model})`;
  const [rows, [total]] = await db.batch([
    db
      .select({ start: sql`${start}`.mapWith(hour), provider, model, ...sums })
      .from(hourlyTotals)
      .where(and(isAsked, isLater))
      .groupBy(sql`1, 2, 3`)
      .orderBy(sql`1, 2, 3`)
      .limit(query.limit),
    db.select(sums).from(hourlyTotals).where(isAsked),
  ]);
  if (!total) throw new RangeError("a sum has no row");
  return { rows, total };
}
