import { and, asc, eq, gte, lt, lte, type SQL, sql } from "drizzle-orm";
import { MAX_NAMED_ROWS } from "../../core/statements/formats.ts";
import { boundsOf, type Period } from "../../core/statements/period.ts";
import type { MonthSums } from "../../core/statements/statement.ts";
import { NOTHING, type Tally } from "../../core/statements/tally.ts";
import { isoTime } from "../../core/time.ts";
import type { Database } from "../client.ts";
import { ledger } from "../schema/accounts.ts";
import { generations } from "../schema/calls.ts";

/** Some of an account's charges. The ledger is append-only, so they are the same at every reading. */
export interface Selection extends Period {
  accountId: string;
  /** Null for every key's. */
  keyHash: string | null;
  /** A journal entry that has been shipped. Later ones are left out. */
  throughSeq: number;
}

/** A row's place in the ledger. */
export interface Place {
  at: number;
  seq: number;
}

const CHARGES = {
  count: sql`count(*)`.mapWith(Number),
  amount_pico: sql<string>`coalesce(-sum(${ledger.amountPico}), 0)::text`,
};

/**
 * One statement, so one snapshot. The opening balance is worked back from the present one, which
 * a trigger keeps equal to the ledger's sum, so no row before the month is read.
 */
export async function sumMonth(db: Database, accountId: string, month: Period): Promise<MonthSums> {
  const { start, end } = boundsOf(month);
  const since = sql`ledger.account_id = ${accountId} and ledger.created_at >= ${isoTime(start)}`;
  const { rows } = await db.execute<{ opening: string; sums: MonthSums["rows"] | null }>(sql`
    with cells as (
      select kind, (ledger.created_at at time zone 'UTC')::date as day, model, ledger.key_hash, count(*) as count,
             sum(case when kind in ('charge', 'purchase') then -amount_pico else amount_pico end) as pico
      from ledger left join generations on generations.id = generation_id
      where ${since} and ledger.created_at < ${isoTime(end)}
      group by 1, 2, 3, 4
    ), ranked as (
      select "by", name, sum(count) as count, sum(pico) as pico,
             row_number() over (partition by "by" order by name is null, sum(pico) desc, name) as rank
      from cells, lateral (values
        ('kind', kind), ('day', to_char(day, 'YYYY-MM-DD')), ('model', model), ('key', key_hash)) as way("by", name)
      where "by" = 'kind' or kind = 'charge'
      group by 1, 2
    ), bounded as (
      select "by", case when rank <= ${MAX_NAMED_ROWS} then name end as name,
             sum(count) as count, sum(pico)::text as amount_pico
      from ranked group by 1, 2
    )
    select balance_pico - (select coalesce(sum(amount_pico), 0) from ledger where ${since}) as opening,
           (select json_agg(bounded order by name collate "C") from bounded) as sums
    from accounts where id = ${accountId}`);
  return { openingPico: BigInt(rows[0]?.opening ?? 0), rows: rows[0]?.sums ?? [] };
}

export async function sumCharges(db: Database, selection: Selection): Promise<Tally> {
  const [sum] = await db.select(CHARGES).from(ledger).where(selected(selection));
  return sum ?? NOTHING;
}

/** In the order in which they were booked. A receipt is null once retention has deleted it. */
export function listCharges(db: Database, selection: Selection, after: Place | null, limit: number) {
  const isLater = after && sql`(${ledger.createdAt}, ${ledger.seq}) > (${isoTime(after.at)}, ${after.seq})`;
  const page = db
    .select()
    .from(ledger)
    .where(and(selected(selection), isLater ?? undefined))
    .orderBy(asc(ledger.createdAt), asc(ledger.seq))
    .limit(limit)
    .as("page");
  return db
    .select({
      id: sql<string>`${page.generationId}`,
      at: page.createdAt,
      seq: page.seq,
      keyHash: sql<string>`${page.keyHash}`,
      amountPico: page.amountPico,
      receipt: generations.receipt,
    })
    .from(page)
    .leftJoin(generations, eq(generations.id, page.generationId))
    .orderBy(asc(page.createdAt), asc(page.seq));
}

/** All three names are null where a call's record is gone. */
export function sumByLane(db: Database, selection: Selection) {
  const { lane, provider, model } = generations;
  return db
    .select({ lane, provider, model, ...CHARGES })
    .from(ledger)
    .leftJoin(generations, eq(generations.id, ledger.generationId))
    .where(selected(selection))
    .groupBy(sql`1, 2, 3`)
    .orderBy(sql`1, 2, 3`);
}

function selected({ accountId, keyHash, throughSeq, ...period }: Selection): SQL | undefined {
  const { start, end } = boundsOf(period);
  return and(
    eq(ledger.accountId, accountId),
    gte(ledger.createdAt, start),
    lt(ledger.createdAt, end),
    lte(ledger.seq, throughSeq),
    eq(ledger.kind, "charge"),
    keyHash === null ? undefined : eq(ledger.keyHash, keyHash),
  );
}
