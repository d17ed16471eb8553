import { periodStart } from "../account/spend.ts";
import type { Hex } from "../chain/values.ts";
import { HOUR_MS } from "../time.ts";

/** A provider is owed its price for a call, and a model's creator a share of the charge. */
export const PAYEE_KINDS = ["provider", "royalty"] as const;
export type PayeeKind = (typeof PAYEE_KINDS)[number];

export const PERIODS = ["hour", "day", "week", "month"] as const;
export type BillingPeriod = (typeof PERIODS)[number];

export const WHOLE_BPS = 10_000;

export interface Terms {
  /** Null for a payee whose invoices the operator pays by other means. */
  wallet: Hex | null;
  period: BillingPeriod;
  /** A provider's is the whole. It is 0 once the terms have ended. */
  shareBps: number;
}

/** `name` is a provider's id or a model's. */
export const payeeId = (kind: PayeeKind, name: string) => `${kind}:${name}`;

const AS_BUDGETS = { day: "daily", week: "weekly", month: "monthly" } as const;

/** In UTC. A week begins on Monday. */
export function startOf(period: BillingPeriod, now: number): number {
  return period === "hour" ? now - (now % HOUR_MS) : periodStart(AS_BUDGETS[period], now);
}
