import * as z from "zod";
import { checksummed } from "../../core/chain/values.ts";
import { formatUsd } from "../../core/money/pico.ts";
import { BILLING_DELAYS } from "../../core/settlement/billing.ts";
import { PAYEE_KINDS, PERIODS } from "../../core/settlement/terms.ts";
import { isoTime } from "../../core/time.ts";
import {
  INVOICE_STATUSES,
  type Invoice as InvoiceRow,
  type Payee as PayeeRow,
} from "../../db/queries/settlement.ts";
import { PAYOUT_DELAYS } from "../../db/schema/payouts.ts";

export const PayeeId = z
  .string()
  .regex(/^(provider|royalty):[!-~]{1,200}$/, "must be a payee's id, such as provider:groq");

export const Method = z.enum(["invoice", "chain"]);

const Named = z.object({
  kind: z.enum(PAYEE_KINDS),
  name: z.string().describe("The provider's id, or the model's."),
  method: Method,
  wallet: z.string().nullable(),
});

function presentNamed({ kind, name, wallet }: PayeeRow | InvoiceRow): z.input<typeof Named> {
  return { kind, name, method: wallet ? "chain" : "invoice", wallet: wallet && checksummed(wallet) };
}

export const Payee = z.object({
  id: z.string(),
  ...Named.shape,
  every: z.enum(PERIODS),
  royalty_bps: z.int().nullable(),
  ended: z.boolean().describe("If so, calls earn it nothing more."),
  accrued_usd: z.string().describe("All that it has earned: the sum of the next three."),
  paid_usd: z.string(),
  open_usd: z.string().describe("Billed, and not paid yet."),
  unbilled_usd: z.string(),
  delay: z.enum(BILLING_DELAYS).nullable().describe("Why the job's last run ordered no payout."),
});

export function presentPayee(payee: PayeeRow): z.input<typeof Payee> {
  const { accruedPico, billedPico, paidPico, shareBps } = payee;
  return {
    id: payee.id,
    ...presentNamed(payee),
    every: payee.period,
    royalty_bps: payee.kind === "royalty" ? shareBps : null,
    ended: shareBps === 0,
    accrued_usd: formatUsd(accruedPico),
    paid_usd: formatUsd(paidPico),
    open_usd: formatUsd(billedPico - paidPico),
    unbilled_usd: formatUsd(accruedPico - billedPico),
    delay: payee.delay,
  };
}

export const Invoice = z.object({
  id: z.string(),
  payee: z.string(),
  ...Named.shape,
  amount_usd: z.string(),
  until: z.iso.datetime().describe("It is for calls before this that were not billed yet."),
  status: z
    .enum(INVOICE_STATUSES)
    .describe("`void` if its payout failed or was cancelled. The amount is then owed again."),
  payout_id: z.string().nullable(),
  delay: z.enum(PAYOUT_DELAYS).nullable().describe("Why its payout is waiting."),
  transaction: z.string().nullable(),
  reference: z.string().nullable(),
  marked_paid_at: z.iso.datetime().nullable(),
  created_at: z.iso.datetime(),
});

export function presentInvoice(invoice: InvoiceRow): z.input<typeof Invoice> {
  return {
    id: invoice.id,
    payee: invoice.payeeId,
    ...presentNamed(invoice),
    amount_usd: formatUsd(invoice.amountPico),
    until: isoTime(invoice.until),
    status: invoice.status,
    payout_id: invoice.payoutId,
    delay: invoice.delay,
    transaction: invoice.txHash,
    reference: invoice.reference,
    marked_paid_at: isoTime(invoice.paidAt),
    created_at: isoTime(invoice.createdAt),
  };
}
