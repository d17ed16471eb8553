import { sql } from "drizzle-orm";
import { TREASURY_LINES, type Treasury } from "../../core/chain/treasury.ts";
import type { Database } from "../client.ts";

type Row = Record<keyof typeof TREASURY_LINES | "block" | "checked_ms", string> & { held: string | null };

/**
 * One statement, so one snapshot. What is in the ledger is summed from the ledger itself, and what is awaited
 * is never below zero, so that money credited or sent twice has no line to hide in.
 */
export async function readTreasury(db: Database, scope: string): Promise<Treasury | null> {
  const { rows } = await db.execute<Row>(sql`
    with head as (select * from chain_cursors where scope = ${scope}),
    booked as (select posting_id as id, sum(amount_pico) as pico from ledger where posting_id is not null group by 1),
    moved as (
      select transfers.*, status <> 'orphaned' and transfers.block <= head.head_block as is_held
      from transfers join head using (scope)),
    inflows as (
      select moved.*, coalesce(booked.pico, 0) as pico from moved left join booked using (id) where direction = 'in'),
    outflows as (
      select moved.amount_pico, transactions.id from moved
      left join transactions on transactions.hash = moved.tx_hash where direction = 'out' and is_held),
    withdrawals as (
      select coalesce(booked.pico, 0) as pico, payouts.amount_pico, outflows.id is not null as has_left
      from payouts left join booked using (id) left join outflows using (id)
      where account_id is not null and payouts.scope = ${scope})
    select head_block as block, head_pico as held, floor(extract(epoch from checked_at) * 1000) as checked_ms,
      opening_pico as opening,
      (select coalesce(sum(pico), 0) from inflows) as credited,
      (select coalesce(sum(greatest(amount_pico - pico, 0)), 0) from inflows where is_held) as awaiting_credit,
      (select coalesce(-sum(least(pico, amount_pico)), 0) from inflows where status = 'orphaned') as not_recovered,
      (select coalesce(-sum(least(pico, amount_pico)), 0) from inflows where status <> 'orphaned' and not is_held) as ahead_of_block,
      (select coalesce(sum(pico), 0) from withdrawals) as withdrawn,
      (select coalesce(sum(least(-pico, amount_pico)), 0) from withdrawals where not has_left) as awaiting_payout,
      (select coalesce(-sum(payouts.amount_pico), 0) from payouts join outflows using (id)
        where account_id is null and status <> 'cancelled') as settled,
      (select coalesce(-sum(amount_pico), 0) from outflows where id is null) as moved_by_operator
    from head`);
  const [row] = rows;
  if (!row) return null;
  const lines = Object.keys(TREASURY_LINES).map((name) => [name, BigInt(row[name as keyof Row] ?? 0)]);
  const heldPico = row.held === null ? null : BigInt(row.held);
  return {
    block: Number(row.block),
    checkedAt: Number(row.checked_ms),
    heldPico,
    lines: Object.fromEntries(lines),
  };
}
