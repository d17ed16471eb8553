import * as z from "zod";
import { checksummed } from "../../core/chain/values.ts";
import { formatUsd } from "../../core/money/pico.ts";
import { isoTime } from "../../core/time.ts";
import type { PayoutRow } from "../../db/queries/payouts.ts";
import { PAYOUT_DELAYS, PAYOUT_PURPOSES, PAYOUT_STATUSES } from "../../db/schema/payouts.ts";

export const PAYOUT_ID = /^out-[0-9a-f]{32}$/;

export const Payout = z.object({
  id: z.string(),
  purpose: z.enum(PAYOUT_PURPOSES),
  account_id: z.string().nullable(),
  wallet: z.string(),
  amount_usd: z.string(),
  status: z.enum(PAYOUT_STATUSES).describe("It is `sent` until its block is final, and then `paid`."),
  delay: z.enum(PAYOUT_DELAYS).nullable().describe("Why it is waiting."),
  transaction: z.string().nullable(),
  created_at: z.iso.datetime(),
});

export function presentPayout(payout: PayoutRow): z.input<typeof Payout> {
  const { id, purpose, status, delay } = payout;
  return {
    id,
    purpose,
    account_id: payout.accountId,
    wallet: checksummed(payout.wallet),
    amount_usd: formatUsd(payout.amountPico),
    status,
    delay,
    transaction: payout.txHash,
    created_at: isoTime(payout.createdAt),
  };
}
