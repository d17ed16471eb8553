import * as z from "zod";
import { isFresh } from "../attestation/attested.ts";
import { type Attempt, blamesProvider } from "../calls/attempt.ts";
import type { Generation } from "../calls/generation.ts";
import type { Offer } from "../catalogue/catalogue.ts";
import { chargedRates } from "../money/charge.ts";
import { costOf, type Usage } from "../money/cost.ts";
import { minPico, type Pico } from "../money/pico.ts";

export const REFUND_RULES = [
  "unserved",
  "truncated_stream",
  "fallback_price",
  "failed_repair",
  "unattested",
] as const;
export type RefundRule = (typeof REFUND_RULES)[number];

/** The value of MAKE_GOOD. */
export const RuleList = z
  .string()
  .default("all")
  .transform((text) =>
    text
      .toLowerCase()
      .split(/[\s,]+/)
      .filter(Boolean),
  )
  .transform((names) => (names.includes("all") ? [...REFUND_RULES] : names.filter((name) => name !== "off")))
  .pipe(z.array(z.enum(REFUND_RULES, `must be "all", "off", or some of ${REFUND_RULES.join(", ")}`)));

/** What a call would have cost had nothing gone wrong. */
export interface FairPrice {
  rule: RefundRule;
  fairPico: Pico;
  /** The one at fault. */
  provider: string | null;
}

interface Served {
  offer: Offer;
  usage: Usage;
  /** For a stream that its provider broke off, an estimate of the tokens that reached the caller. */
  deliveredTokens: number | null;
  isPrivate: boolean;
  attempts: Attempt[];
  offers: Offer[];
}

/** The rules that only the call itself has the facts for. */
export function fairPricesOf(served: Served, now: number): FairPrice[] {
  const { offer, usage, deliveredTokens, isPrivate } = served;
  const provider = offer.provider.id;
  const prices: FairPrice[] = [];
  if (isPrivate && !isFresh(offer.attestation, now))
    prices.push({ rule: "unattested", fairPico: 0n, provider });
  if (deliveredTokens !== null && deliveredTokens < usage.completion) {
    const delivered = {
      ...usage,
      completion: deliveredTokens,
      reasoning: Math.min(usage.reasoning, deliveredTokens),
    };
    prices.push({ rule: "truncated_stream", fairPico: costOf(delivered, chargedRates(offer)), provider });
  }
  const failed = firstToFail(served);
  if (failed)
    prices.push({
      rule: "fallback_price",
      fairPico: costOf(usage, failed.rates),
      provider: failed.provider.id,
    });
  return prices;
}

/** Another model is worth its own price, and a caller could make a provider key of its own fail at will. */
function firstToFail({ offer, attempts, offers }: Served): Offer | undefined {
  if (offer.byok) return undefined;
  const attempt = attempts.find(
    ({ model, byok, code }) => model === offer.model && !byok && blamesProvider(code),
  );
  return offers.find(
    ({ model, provider, byok }) => !byok && model === attempt?.model && provider.id === attempt.provider,
  );
}

interface Refund {
  rule: RefundRule;
  amountPico: Pico;
  provider: string | null;
}

/** A call gets the largest of the refunds that it qualifies for, and never more than it was charged. */
export function refundFor(generation: Generation, rules: readonly RefundRule[]): Refund | null {
  const { costPico, fairPrices = [], leg, jsonCheck } = generation;
  const isFailedRepair = leg?.role === "repair" && jsonCheck === "invalid";
  const repair: FairPrice[] = isFailedRepair ? [{ rule: "failed_repair", fairPico: 0n, provider: null }] : [];
  let largest: Refund | null = null;
  for (const { rule, fairPico, provider } of [...fairPrices, ...repair]) {
    const amountPico = costPico - minPico(fairPico, costPico);
    if (rules.includes(rule) && amountPico > (largest?.amountPico ?? 0n))
      largest = { rule, amountPico, provider };
  }
  return largest;
}
