import { openerOf } from "../../../core/proofs/receipt.ts";
import { refute, type Verdict, verdictOf } from "../../../core/proofs/report.ts";
import { inShape } from "../../../core/proofs/saved.ts";
import { REFUND_TYPE, RefundClaims } from "../../../core/refunds/claims.ts";
import { gatewayKeys } from "../../api/trust.ts";
import { picoOf } from "../../ui/format.ts";
import type { Refund } from "./refunds.tsx";

export async function checkRefund(refund: Refund, receipt: string): Promise<Verdict> {
  const { keys } = await gatewayKeys();
  return verdictOf(async (report) => {
    const open = openerOf(keys ?? refute("The gateway gave no signing keys."));
    const { payload } = await open(receipt, REFUND_TYPE, "The receipt");
    report.proved("The receipt is signed by one of this gateway's keys.");
    const { id, call_id, rule, to, amount_pico } = inShape(RefundClaims, payload, "The receipt");
    const signed = [id, call_id, rule, to, BigInt(amount_pico)];
    const shown = [refund.id, refund.call_id, refund.rule, refund.to, picoOf(refund.amount_usd)];
    if (signed.some((fact, index) => fact !== shown[index]))
      refute("The call, rule or amount on this page are not those that the receipt states.");
    report.proved("The call, rule and amount on this page are the receipt's.");
    report.notProved("That the receipt is in the log, which this page does not check.");
  });
}
