import * as z from "zod";
import { UsdText } from "./amounts.ts";
import { formatUsd, type Pico, parseUsd } from "./pico.ts";

const tokenPrices = {
  prompt: UsdText,
  completion: UsdText,
  internal_reasoning: UsdText.optional(),
  input_cache_read: UsdText.optional(),
  input_cache_write: UsdText.optional(),
  input_cache_write_1h: UsdText.optional(),
};

const PriceTier = z
  .strictObject(tokenPrices)
  .partial()
  .extend({ min_prompt_tokens: z.int().positive().describe("Applies to prompts of more than this.") });

/** Prices as the operator writes them and `/models` lists them: OpenRouter's names, USD per unit. */
export const Pricing = z.strictObject({
  ...tokenPrices,
  request: UsdText.optional(),
  image: UsdText.optional(),
  search_unit: UsdText.optional(),
  overrides: z.array(PriceTier).max(8).optional(),
});
export type Pricing = z.infer<typeof Pricing>;

/** The price of each class of unit, with every default filled in. */
export interface Rates {
  /** These rates apply to a prompt of more than this many tokens. */
  abovePromptTokens: number;
  prompt: Pico;
  completion: Pico;
  reasoning: Pico;
  cacheRead: Pico;
  cacheWrite: Pico;
  cacheWrite1h: Pico;
  request: Pico;
  image: Pico;
  searchUnit: Pico;
}

/** The base rates, then the long-context tiers in rising order. */
export type RateCard = readonly [Rates, ...Rates[]];

const BASIS_POINTS = 10_000n;

function pico(price: string): Pico {
  const value = parseUsd(price);
  if (value === null) throw new RangeError("price was not validated");
  return value;
}

/** Rounds up. */
export function plusBps(price: Pico, bps: number): Pico {
  return (price * (BASIS_POINTS + BigInt(bps)) + BASIS_POINTS - 1n) / BASIS_POINTS;
}

/**
 * Adds the margin to each unit price, rounding up, instead of to a call's total. That way a charge
 * is exactly its tokens times the listed prices, and a customer can recompute it.
 */
export function withMargin(pricing: Pricing, marginBps: number): Pricing {
  const raise = (price: string) => formatUsd(plusBps(pico(price), marginBps));
  const raiseAll = <Prices extends object>(prices: Prices): Prices =>
    Object.fromEntries(
      Object.entries(prices).map(([name, price]) => [name, typeof price === "string" ? raise(price) : price]),
    ) as Prices;
  return { ...raiseAll(pricing), ...(pricing.overrides && { overrides: pricing.overrides.map(raiseAll) }) };
}

export function rateCard({ overrides = [], ...base }: Pricing): RateCard {
  const tiers = overrides.toSorted((a, b) => a.min_prompt_tokens - b.min_prompt_tokens);
  const card: [Rates, ...Rates[]] = [rates(base, -1)];
  let inherited: Pricing = base;
  for (const { min_prompt_tokens, ...prices } of tiers) {
    inherited = { ...inherited, ...prices };
    card.push(rates(inherited, min_prompt_tokens));
  }
  return card;
}

type Unit = Exclude<keyof Rates, "abovePromptTokens">;

export function mapRates(
  [base, ...tiers]: RateCard,
  change: (price: Pico, unit: Unit, tier: number) => Pico,
): RateCard {
  const changed = ({ abovePromptTokens, ...prices }: Rates, tier: number): Rates => {
    for (const unit of Object.keys(prices) as Unit[]) prices[unit] = change(prices[unit], unit, tier);
    return { abovePromptTokens, ...prices };
  };
  return [changed(base, 0), ...tiers.map((rates, index) => changed(rates, index + 1))];
}

/** The margin alone, from the same prices with it and without it. */
export function marginRates(card: RateCard, without: RateCard): RateCard {
  return mapRates(card, (price, unit, tier) => price - (without[tier]?.[unit] ?? 0n));
}

function rates(prices: Pricing, abovePromptTokens: number): Rates {
  return {
    abovePromptTokens,
    prompt: pico(prices.prompt),
    completion: pico(prices.completion),
    reasoning: pico(prices.internal_reasoning ?? prices.completion),
    cacheRead: pico(prices.input_cache_read ?? prices.prompt),
    cacheWrite: pico(prices.input_cache_write ?? prices.prompt),
    cacheWrite1h: pico(prices.input_cache_write_1h ?? prices.input_cache_write ?? prices.prompt),
    request: pico(prices.request ?? "0"),
    image: pico(prices.image ?? "0"),
    searchUnit: pico(prices.search_unit ?? "0"),
  };
}
