import type { Offer } from "../catalogue/catalogue.ts";
import { mapRates, plusBps } from "./prices.ts";

/**
 * An offer at a discount, which like the margin goes on each unit price. On the customer's own key
 * we charge only the margin, so only that is discounted.
 */
export function discounted(offer: Offer, discountBps: number): Offer {
  if (discountBps === 0) return offer;
  const less = (price: bigint) => plusBps(price, -discountBps);
  if (!offer.byok) return { ...offer, rates: mapRates(offer.rates, less) };
  const marginRates = mapRates(offer.byok.marginRates, less);
  const rates = mapRates(
    marginRates,
    (price, unit, tier) => price + (offer.providerRates[tier]?.[unit] ?? 0n),
  );
  return { ...offer, rates, byok: { ...offer.byok, marginRates } };
}
