import { sql } from "drizzle-orm";
import type { Database } from "../client.ts";

const MAX_FAULTS_AN_ACCOUNT = 100;

export type CallFault = "charge_without_receipt" | "receipt_without_charge" | "charge_differs_from_receipt";

interface LedgerCheck {
  /** The ledger's sum up to the given journal entry. */
  sumAtSeqPico: bigint;
  sumPico: bigint;
  balancePico: bigint;
  calls: { generationId: string; fault: CallFault }[];
}

/** Each statement reads one snapshot, so calls that ship meanwhile cannot look like a mismatch. */
export async function checkLedger(db: Database, accountId: string, seq: number): Promise<LedgerCheck> {
  const sums = db.execute<{ at_seq: string; total: string; balance: string }>(sql`
    select coalesce(sum(amount_pico) filter (where seq <= ${seq}), 0) as at_seq,
           coalesce(sum(amount_pico), 0) as total,
           (select balance_pico from accounts where id = ${accountId}) as balance
    from ledger where account_id = ${accountId}`);
  const faults = db.execute<{ id: string; fault: CallFault }>(sql`
    select coalesce(charge.generation_id, served.id) as id,
           case when served.id is null then 'charge_without_receipt'
                when charge.generation_id is null then 'receipt_without_charge'
                else 'charge_differs_from_receipt' end as fault
    from (select * from ledger where account_id = ${accountId} and kind = 'charge') as charge
    full join (select * from generations where account_id = ${accountId} and receipt is not null) as served
      on served.id = charge.generation_id
    where case
      -- A charge outlives its receipt when the operator has given receipts a lifetime.
      when served.id is null then charge.created_at > coalesce(
        (select reached_at from retention_marks where rule = 'generations.delete'), '-infinity')
      else charge.generation_id is null
        or served.cost_pico <> -charge.amount_pico
        or receipt_cost_pico(served.receipt) is distinct from -charge.amount_pico end
    limit ${MAX_FAULTS_AN_ACCOUNT}`);
  const [totals, calls] = await db.batch([sums, faults]);
  const { at_seq = "0", total = "0", balance = "0" } = totals.rows[0] ?? {};
  return {
    sumAtSeqPico: BigInt(at_seq),
    sumPico: BigInt(total),
    balancePico: BigInt(balance),
    calls: calls.rows.map(({ id, fault }) => ({ generationId: id, fault })),
  };
}
