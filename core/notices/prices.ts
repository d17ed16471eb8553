import { formatUsd } from "../money/pico.ts";
import { type Pricing, type RateCard, rateCard } from "../money/prices.ts";
import { DAY_MS } from "../time.ts";
import type { DataOf } from "./types.ts";

/** How lately an account must have called an offer, to hear of its prices. */
export const IN_USE_MS = 30 * DAY_MS;

const RATE_OF = {
  prompt: "prompt",
  completion: "completion",
  internal_reasoning: "reasoning",
  input_cache_read: "cacheRead",
  input_cache_write: "cacheWrite",
  input_cache_write_1h: "cacheWrite1h",
  request: "request",
  image: "image",
  search_unit: "searchUnit",
} as const satisfies Record<Exclude<keyof Pricing, "overrides">, string>;
const UNITS = Object.keys(RATE_OF) as (keyof typeof RATE_OF)[];

type PriceChanges = DataOf<"price_change">["changes"];

/** Every price that differs, if any does by 1% or more. One that follows another by default is not listed. */
export function priceChanges(before: Pricing, after: Pricing): PriceChanges {
  const lists = [before, after].flatMap((pricing) => [pricing, ...(pricing.overrides ?? [])]);
  const units = UNITS.filter((unit) => lists.some((list) => unit in list));
  const [oldCard, newCard] = [rateCard(before), rateCard(after)];
  const tiers = new Set([...oldCard, ...newCard].map(({ abovePromptTokens }) => abovePromptTokens));
  const ratesAt = (card: RateCard, tier: number) =>
    card.findLast(({ abovePromptTokens }) => abovePromptTokens <= tier) ?? card[0];

  const moves = [...tiers]
    .sort((a, b) => a - b)
    .flatMap((tier) => {
      const [old, now] = [ratesAt(oldCard, tier), ratesAt(newCard, tier)];
      return units.map((unit) => ({ unit, tier, oldPico: old[RATE_OF[unit]], newPico: now[RATE_OF[unit]] }));
    })
    .filter(({ oldPico, newPico }) => oldPico !== newPico);
  if (
    !moves.some(({ oldPico, newPico }) => newPico * 100n >= oldPico * 101n || newPico * 100n <= oldPico * 99n)
  )
    return [];
  return moves.map(({ unit, tier, oldPico, newPico }) => ({
    unit,
    min_prompt_tokens: tier < 0 ? null : tier,
    old_usd: formatUsd(oldPico),
    new_usd: formatUsd(newPico),
  }));
}
