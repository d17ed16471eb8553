import { sql } from "drizzle-orm";
import type { Entry } from "../../core/account/journal.ts";
import { datesOf } from "../../core/tokens/epochs.ts";
import type { TokenSpend } from "../../core/tokens/spend.ts";
import { rowsOf } from "../bulk.ts";
import type { Database } from "../client.ts";
import { tokenFlows, tokenSales, tokenSpends } from "../schema/tokens.ts";
import type { Statement } from "./tlog.ts";

type Flow = typeof tokenFlows.$inferSelect;

/** What a run of journal entries says about blind tokens. Like the rest of a shipment, it can be written again. */
export function shipTokens(db: Database, accountId: string, entries: Entry[]): Statement[] {
  const sales: (typeof tokenSales.$inferSelect)[] = [];
  const spends: (typeof tokenSpends.$inferSelect)[] = [];
  const flows: Flow[] = [];
  for (const { seq, change } of entries) {
    const flow = (epoch: number, amounts: Partial<Flow>) =>
      flows.push({ accountId, seq, epoch, issuedPico: 0n, redeemedPico: 0n, roundedPico: 0n, ...amounts });
    const spent = (id: string, { setId, taken, change: given, roundedPico }: TokenSpend) => {
      const { redeemsUntil } = datesOf(Math.max(given.epoch, ...taken.map(({ epoch }) => epoch)));
      spends.push({ id, setId, signatures: given.signatures, redeemsUntil });
      flow(given.epoch, { issuedPico: given.valuePico, roundedPico });
      for (const { epoch, valuePico } of taken) flow(epoch, { redeemedPico: valuePico });
    };
    if (change.type === "tokens_exchanged") spent(change.id, change.spend);
    if (change.type === "hold_settled" && change.spend) spent(change.generation.id, change.spend);
    if (change.type === "tokens_bought") {
      const { issuesUntil } = datesOf(change.epoch);
      sales.push(...change.digests.map((digest) => ({ accountId, digest, issuesUntil })));
      flow(change.epoch, { issuedPico: change.amountPico });
    }
  }
  if (flows.length === 0) return [];
  return [
    db.insert(tokenSales).select(rowsOf(tokenSales, sales)).onConflictDoNothing(),
    db.insert(tokenSpends).select(rowsOf(tokenSpends, spends)).onConflictDoNothing(),
    db.execute(sql`
      insert into token_flows as sums (account_id, epoch, issued_pico, redeemed_pico, rounded_pico, seq)
      select account_id, epoch, sum(flow.issued_pico), sum(flow.redeemed_pico), sum(flow.rounded_pico), max(flow.seq)
      from (${rowsOf(tokenFlows, flows)}) as flow left join token_flows as counted using (account_id, epoch)
      where flow.seq > coalesce(counted.seq, 0) group by 1, 2
      on conflict (account_id, epoch) do update set
        issued_pico = sums.issued_pico + excluded.issued_pico,
        redeemed_pico = sums.redeemed_pico + excluded.redeemed_pico,
        rounded_pico = sums.rounded_pico + excluded.rounded_pico,
        seq = excluded.seq`),
  ];
}
