import * as z from "zod";
import type { Totals } from "../../core/account/book.ts";
import { ACCOUNT_ID } from "../../core/keys/format.ts";
import { formatUsd, usdNumber } from "../../core/money/pico.ts";

export const AccountParam = z.object({ id: z.string().regex(ACCOUNT_ID, "must be an account id") });

export const Credits = z.object({
  total_credits: z.number().describe("All credits and adjustments, in USD."),
  total_usage: z.number().describe("All charges and purchases of blind tokens, in USD."),
  balance_usd: z.string(),
  held_usd: z.string().describe("The part of the balance that calls in progress have reserved."),
  balance_pico: z.string(),
  usage_pico: z.string(),
});

export function presentCredits({ balancePico, heldPico, spentPico }: Totals): z.input<typeof Credits> {
  return {
    total_credits: usdNumber(balancePico + spentPico),
    total_usage: usdNumber(spentPico),
    balance_usd: formatUsd(balancePico),
    held_usd: formatUsd(heldPico),
    balance_pico: balancePico.toString(),
    usage_pico: spentPico.toString(),
  };
}
