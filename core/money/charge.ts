import type { OwnKeyUse } from "../byok/own-key.ts";
import type { Offer } from "../catalogue/catalogue.ts";
import { costOf, type Usage } from "./cost.ts";
import type { Pico } from "./pico.ts";
import { type RateCard, rateCard } from "./prices.ts";

interface Charge {
  costPico: Pico;
  providerCostPico: Pico;
  byok: OwnKeyUse | null;
  listPico: Pico;
  promptCachePico: Pico;
}

/** What the gateway charges at an offer. On the customer's own key, the provider bills the rest. */
export function chargedRates(offer: Offer): RateCard {
  return offer.byok?.marginRates ?? offer.rates;
}

export function chargeFor(usage: Usage, offer: Offer): Charge {
  const providerCostPico = costOf(usage, offer.providerRates);
  const charge = { costPico: costOf(usage, chargedRates(offer)), providerCostPico, ...listed(usage, offer) };
  if (!offer.byok) return { ...charge, byok: null };
  const inputPico = costOf({ ...usage, completion: 0, reasoning: 0 }, offer.providerRates);
  return {
    ...charge,
    byok: { keyId: offer.byok.keyId, inputPico, outputPico: providerCostPico - inputPico },
  };
}

/** For the savings report. A discount and the response cache change an offer's rates, and not its `pricing`. */
function listed(usage: Usage, { pricing }: Offer): Pick<Charge, "listPico" | "promptCachePico"> {
  const rates = rateCard(pricing);
  const listPico = costOf(usage, rates);
  const uncachedPico = costOf({ ...usage, cacheRead: 0, cacheWrite: 0, cacheWrite1h: 0 }, rates);
  return { listPico, promptCachePico: uncachedPico - listPico };
}
