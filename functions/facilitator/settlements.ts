import * as z from "zod";
import { PAYMENT_ID } from "../../core/chain/transfers.ts";
import { checksummed } from "../../core/chain/values.ts";
import { fail } from "../../core/errors.ts";
import { formatUsd } from "../../core/money/pico.ts";
import { findPayment, type PaymentRow } from "../../db/queries/payments.ts";
import { route } from "../route.ts";
import { GATED } from "./gate.ts";

export const Settlement = z.object({
  id: z.string(),
  status: z.enum(["pending", "settled", "failed"]),
  pay_to: z.string(),
  amount_usd: z.string(),
  transaction: z.string().nullable(),
  receipt: z.string().nullable(),
});

export function presentSettlement(row: PaymentRow): z.input<typeof Settlement> {
  return {
    id: row.id,
    status: row.status === "claimed" ? "pending" : row.status,
    pay_to: checksummed(row.payTo),
    amount_usd: formatUsd(row.amountPico),
    transaction: row.txHash,
    receipt: row.receipt,
  };
}

/** Anyone can work out an id from the chain, so a payment for one of our own calls is not shown. */
export const getSettlement = route({
  ...GATED,
  method: "get",
  path: "/facilitator/settlements/{id}",
  summary: "A settlement's status and receipt",
  params: z.object({ id: z.string().regex(PAYMENT_ID, "must be a settlement's id") }),
  reply: z.object({ data: Settlement }),
  async handle({ ctx, params }) {
    const row = await findPayment(ctx.db, params.id);
    if (!row || row.purpose === "call") fail("not_found", "This facilitator has no such settlement.");
    return { data: presentSettlement(row) };
  },
});
