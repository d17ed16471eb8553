import * as z from "zod";
import { parseObject } from "../json/types.ts";
import { costOf, type Usage } from "../money/cost.ts";
import { formatUsd, type Pico } from "../money/pico.ts";
import { mapRates, Pricing, plusBps, rateCard } from "../money/prices.ts";
import type { ReceiptClaims } from "../receipts/claims.ts";
import { refute } from "./report.ts";

/** A leaf of a price list: what a customer pays at one offer. */
const PriceLeaf = z.object({ provider: z.string(), model: z.string(), pricing: Pricing });

function usageOf({ tokens, images, search_units = 0 }: ReceiptClaims): Usage {
  const { prompt, completion, reasoning, cache_read, cache_write, cache_write_1h = 0 } = tokens;
  const caches = { cacheRead: cache_read, cacheWrite: cache_write, cacheWrite1h: cache_write_1h };
  return { prompt, completion, reasoning, ...caches, images, searchUnits: search_units };
}

/** Works a receipt's charge out again from its counts and a leaf of a price list. */
export function checkCharge(claims: ReceiptClaims, leaf: string): void {
  const { data: listed } = PriceLeaf.safeParse(parseObject(leaf));
  if (listed?.provider !== claims.provider || listed.model !== claims.model)
    refute(`The price that receipt ${claims.id} names is not that of its model and provider.`);
  const [usage, card, discount] = [usageOf(claims), rateCard(listed.pricing), claims.discount_bps ?? 0];
  const statedPico = BigInt(claims.cost_pico) + BigInt(claims.uncovered_pico ?? 0);

  const discounted = (pico: Pico) => plusBps(pico, -discount);
  // On an own key only the margin is charged. Its unit prices are not listed, so a discount's rounding of each is allowed for.
  const duePico = claims.byok
    ? discounted(costOf(usage, card) - BigInt(claims.upstream_pico ?? 0))
    : costOf(usage, mapRates(card, discounted));
  const picoEach = mapRates(card, () => 1n);
  const roundingPico = claims.byok && discount > 0 ? costOf(usage, picoEach) : 0n;
  if (statedPico < duePico || statedPico > duePico + roundingPico)
    refute(
      `Receipt ${claims.id} is priced at $${formatUsd(statedPico)}, but its counts at the logged prices come to $${formatUsd(duePico)}.`,
    );
}
