import type { Catalogue, Offer } from "../catalogue/catalogue.ts";
import { groupBy } from "../group.ts";
import { costOf, NO_USAGE, type Usage } from "../money/cost.ts";
import type { Pico } from "../money/pico.ts";
import type { Rates } from "../money/prices.ts";
import { inOfferOrder, MAX_LISTED } from "./listing.ts";

/** The calls that one provider served of one model. Amounts are integers, as text. */
export interface OfferSums {
  model: string;
  provider: string;
  cost_pico: string;
  cached_pico: string;
  prompt_cache_pico: string;
  discount_pico: string;
  cached_calls: number;
  unpriced: number;
  /** Over those on the public lane that were charged the listed price, on the operator's key. */
  movable: Partial<Record<keyof Usage | "calls" | "costPico", string>>;
  longest_in: number;
  longest_out: number;
}

function savedOn(offers: OfferSums[]) {
  const sum = (name: keyof OfferSums & `${string}_pico`) =>
    offers.reduce((all, offer) => all + BigInt(offer[name]), 0n);
  const [cached, prompts, discounts] = [sum("cached_pico"), sum("prompt_cache_pico"), sum("discount_pico")];
  return {
    cost_pico: String(sum("cost_pico")),
    saved_pico: String(cached + prompts + discounts),
    response_cache_pico: String(cached),
    prompt_cache_pico: String(prompts),
    batch_discount_pico: String(discounts),
    cached_calls: offers.reduce((all, { cached_calls }) => all + cached_calls, 0),
  };
}

export function savingsOf(summed: OfferSums[], catalogue: Catalogue) {
  const offers = inOfferOrder(summed);
  const models = [...groupBy(offers, ({ model }) => model)].map(([model, own]) => ({
    model,
    ...savedOn(own),
  }));
  const cheaper = offers.flatMap((sums) => cheaperThan(sums, catalogue.offers.get(sums.model) ?? []) ?? []);
  const largest = <Row>(rows: Row[], picoOf: (row: Row) => string) =>
    rows.sort((a, b) => Number(BigInt(picoOf(b)) - BigInt(picoOf(a)))).slice(0, MAX_LISTED);
  return {
    total: savedOn(offers),
    unpriced_calls: offers.reduce((all, { unpriced }) => all + unpriced, 0),
    by_model: largest(models, ({ saved_pico }) => saved_pico),
    cheaper_offers: {
      estimate: true as const,
      estimated_saving_pico: String(
        cheaper.reduce((all, row) => all + BigInt(row.estimated_saving_pico), 0n),
      ),
      offers: largest(cheaper, ({ estimated_saving_pico }) => estimated_saving_pico),
    },
  };
}

/**
 * The same tokens at today's cheapest like offer. Each doubt goes against the saving: the other offer is priced
 * at the dearest tier that a prompt reached, and a price that has fallen since is not counted as one.
 */
function cheaperThan(sums: OfferSums, offers: Offer[]) {
  const used = offers.find(({ provider }) => provider.id === sums.provider);
  const { calls = "0", costPico = "0" } = sums.movable;
  if (!used || calls === "0") return null;
  const usage = { ...NO_USAGE };
  for (const unit of Object.keys(usage) as (keyof Usage)[]) usage[unit] = Number(sums.movable[unit] ?? 0);
  // `costOf` is for one call, and so counts one fee.
  const priceAt = (rates: Rates) => costOf(usage, [rates]) + rates.request * (BigInt(calls) - 1n);
  const pricesAt = ({ rates }: Offer) =>
    rates
      .filter(({ abovePromptTokens }) => sums.longest_in > abovePromptTokens)
      .map(priceAt)
      .sort(rising);

  const [cheapest] = offers
    .filter((offer) => offer !== used && canReplace(offer, used, sums))
    .map((offer) => ({ offer, pico: pricesAt(offer).at(-1) ?? 0n }))
    .sort((a, b) => rising(a.pico, b.pico));
  const [nowPico = 0n] = [BigInt(costPico), ...pricesAt(used)].sort(rising);
  if (!cheapest || cheapest.pico >= nowPico) return null;
  return {
    model: sums.model,
    provider: sums.provider,
    cheaper_provider: cheapest.offer.provider.id,
    calls: Number(calls),
    cost_pico: costPico,
    estimated_cost_pico: String(cheapest.pico),
    estimated_saving_pico: String(nowPico - cheapest.pico),
  };
}

const rising = (a: Pico, b: Pico) => Number(a - b);

/** What the calls needed is not recorded, so the other must offer all that the one in use does. */
function canReplace({ spec, provider, maxOutputTokens }: Offer, used: Offer, sums: OfferSums): boolean {
  // A list that is left out restricts nothing.
  const covers = (name: "operations" | "input_modalities" | "supported_parameters") => {
    const [has, needs]: (string[] | undefined)[] = [spec[name], used.spec[name]];
    return !has || (needs?.every((item) => has.includes(item)) ?? false);
  };
  const collectsNothing = ({ zdr, data_collection }: Offer["provider"]) => zdr || data_collection === "deny";
  return (
    !(provider.byok && !provider.apiKey) &&
    spec.context_length >= Math.min(sums.longest_in + sums.longest_out, used.spec.context_length) &&
    maxOutputTokens >= sums.longest_out &&
    spec.quantization === used.spec.quantization &&
    (["operations", "input_modalities", "supported_parameters"] as const).every(covers) &&
    (provider.zdr || !used.provider.zdr) &&
    (collectsNothing(provider) || !collectsNothing(used.provider))
  );
}
