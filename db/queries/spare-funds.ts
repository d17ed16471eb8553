import { type SQL, sql } from "drizzle-orm";
import { INFLOWS } from "../../core/account/postings.ts";
import type { Pico } from "../../core/money/pico.ts";
import type { Database } from "../client.ts";

/**
 * What the treasury held at the newest block read, less all that customers could take out and every payout that
 * had not left by then. Where it is unsure it errs low, and it is 0 while the indexer is catching up.
 */
export function spareFunds(scope: string): SQL {
  return sql`coalesce((
    with head as (select * from chain_cursors where scope = ${scope}),
    moved as (
      select transfers.* from transfers join head using (scope)
      where status <> 'orphaned' and transfers.block <= head_block),
    funded as (
      select account_id as id, sum(posted_pico) as pico from postings
      where kind in ${[...INFLOWS, "withdrawal"]} group by 1)
    select head_pico
      - (select coalesce(sum(greatest(least(balance_pico, pico), 0)), 0) from funded join accounts using (id))
      - (select coalesce(sum(greatest(moved.amount_pico - coalesce(posted_pico, 0), 0)), 0)
         from moved left join postings using (id) where direction = 'in')
      - (select coalesce(sum(amount_pico), 0) from payouts
         where scope = ${scope} and status in ('funding', 'queued', 'sent', 'paid')
           and not exists (select from moved where direction = 'out' and moved.tx_hash = payouts.tx_hash))
    from head), 0)`;
}

export async function readSpareFunds(db: Database, scope: string): Promise<Pico> {
  const { rows } = await db.execute<{ spare: string }>(sql`select ${spareFunds(scope)} as spare`);
  return BigInt(rows[0]?.spare ?? 0);
}
