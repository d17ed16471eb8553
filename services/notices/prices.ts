import { buildCatalogue, offerKey } from "../../core/catalogue/catalogue.ts";
import { effectiveSpec } from "../../core/catalogue/offers.ts";
import { draft } from "../../core/notices/notice.ts";
import { IN_USE_MS, priceChanges } from "../../core/notices/prices.ts";
import { readCatalogue } from "../../db/queries/catalogue.ts";
import {
  addPriceMarks,
  movePriceMarks,
  type PriceMark,
  readPriceMarks,
} from "../../db/queries/price-marks.ts";
import type { Context } from "../context.ts";
import { deliverSoon } from "./dispatch.ts";

/**
 * Compares what is charged with what was last announced, for one provider or for all. A smaller change leaves
 * the mark where it is, so a price cannot creep. Gives the number of notices.
 */
export async function announcePrices(ctx: Context, providerId?: string): Promise<number> {
  const { db } = ctx;
  // The marks are read first, so that no mark can be newer than the prices that it is compared with.
  const marks = await readPriceMarks(db, providerId);
  const markOf = new Map(marks.map((mark) => [offerKey(mark.providerId, mark.model), mark]));
  const stored = await readCatalogue(db);
  const providers = stored.providers
    .filter(({ id }) => id === (providerId ?? id))
    .map(({ id, options }) => ({ ...options, id, apiKey: null }));
  const listed = stored.offers.map((row) => ({ ...row, spec: effectiveSpec(row) }));
  const offers = [...buildCatalogue(providers, listed, stored.settings).offers.values()].flat();

  const at = Date.now();
  const unmarked: PriceMark[] = [];
  const moves: Parameters<typeof movePriceMarks>[1] = [];
  for (const { key, provider, model, pricing } of offers) {
    const last = markOf.get(key);
    const mark = { providerId: provider.id, model, pricing, revision: last ? last.revision + 1 : 0 };
    if (!last) unmarked.push(mark);
    const changes = last ? priceChanges(last.pricing, pricing) : [];
    if (changes.length === 0) continue;
    const data = { model, provider: provider.id, changes };
    moves.push({ mark, notice: draft("price_change", { cause: [key, mark.revision], at }, data) });
  }
  if (unmarked.length > 0) await addPriceMarks(db, unmarked);
  const told = moves.length > 0 ? await movePriceMarks(db, moves, at - IN_USE_MS) : 0;
  if (told > 0) deliverSoon(ctx, null);
  return told;
}
