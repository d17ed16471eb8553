import { wholeUnitsDown } from "../chain/values.ts";
import type { Pico } from "../money/pico.ts";
import { startOf, type Terms } from "./terms.ts";

/** Why what is due to a wallet has not been sent. */
export const BILLING_DELAYS = [
  "payout_open",
  "below_minimum",
  "no_key",
  "sanctioned",
  "treasury_short",
] as const;
export type BillingDelay = (typeof BILLING_DELAYS)[number];

/** An invoice whose payout failed or was cancelled counts for nothing here, so its amount is owed again. */
interface Standing extends Pick<Terms, "wallet" | "period"> {
  accruedPico: Pico;
  /** The part of that which is in the period now running. */
  runningPico: Pico;
  billedPico: Pico;
  /** The end of the last period that was billed. */
  billedUntil: number | null;
  hasOpenPayout: boolean;
}

type Billing =
  | { kind: "nothing_due" }
  | { kind: "delayed"; delay: BillingDelay }
  | { kind: "due"; amountPico: Pico; until: number };

/** A period is billed once. A call that is recorded after that, and any part of a unit, go on the next invoice. */
export function billingOf(standing: Standing, leastPayoutPico: Pico, now: number): Billing {
  const { wallet, accruedPico, runningPico, billedPico, billedUntil } = standing;
  const until = startOf(standing.period, now);
  const amountPico = wholeUnitsDown(accruedPico - runningPico - billedPico);
  if (amountPico <= 0n || (billedUntil ?? 0) >= until) return { kind: "nothing_due" };
  if (wallet && standing.hasOpenPayout) return { kind: "delayed", delay: "payout_open" };
  if (wallet && amountPico < leastPayoutPico) return { kind: "delayed", delay: "below_minimum" };
  return { kind: "due", amountPico, until };
}
