import * as z from "zod";
import { REFUND_CAUSES } from "../../refunds/causes.ts";
import { REFUND_RULES } from "../../refunds/rules.ts";
import { dollars, kind, Usd } from "./kind.ts";

export const FUNDS_KINDS = {
  deposit: kind({
    title: "Deposit",
    when: "A deposit is credited, or a reorganisation of the chain takes a deposit or a payment back.",
    data: z.object({ deposit_id: z.string(), status: z.enum(["credited", "reversed"]), amount_usd: Usd }),
    say: ({ status, amount_usd }) =>
      status === "credited"
        ? `${dollars(amount_usd)} was credited from a deposit.`
        : `${dollars(amount_usd)} was taken back, since the transfer that it came from is no longer on the chain.`,
  }),
  refund: kind({
    title: "Refund",
    when: "A call meets a make-good rule, and is refunded.",
    data: z.object({
      refund_id: z.string(),
      call_id: z.string(),
      rule: z.enum(REFUND_RULES),
      amount_usd: Usd,
      to: z.enum(["balance", "wallet"]),
    }),
    say: ({ call_id, rule, amount_usd, to }) =>
      `${dollars(amount_usd)} is refunded to the ${to} for the call ${call_id}: ${REFUND_CAUSES[rule]}.`,
  }),
  payout: kind({
    title: "Withdrawal ended",
    when: "A withdrawal, or a refund to a wallet, is final on the chain, or has gone back to the balance.",
    data: z.object({
      payout_id: z.string(),
      status: z.enum(["paid", "failed", "cancelled"]),
      amount_usd: Usd,
    }),
    say: ({ status, amount_usd }) =>
      status === "paid"
        ? `${dollars(amount_usd)} has reached the wallet.`
        : `A payout of ${dollars(amount_usd)} ${status === "failed" ? "failed" : "was cancelled"}, and is back in the balance.`,
  }),
};
