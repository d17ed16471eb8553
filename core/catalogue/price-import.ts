import { groupBy } from "../group.ts";
import type { Pricing } from "../money/prices.ts";
import { ASSUMED_CONTEXT_LENGTH } from "./listing.ts";
import { effectiveSpec, type ImportedFields, type Offers, type StoredOffer } from "./offers.ts";
import type { PricedModel, Skipped } from "./price-file.ts";
import { OfferSpec, upstreamId } from "./provider.ts";

interface ImportOptions {
  /** Whether to add the file's models that the provider does not have. */
  add: boolean;
  /** What goes before the id of one that is added. */
  prefix: string;
}

interface Imported {
  offers: Offers;
  skipped: Skipped[];
  /** How many of the file's models the provider does not have, and were not added. */
  unknown: number;
}

/** A file may name a model as its provider does, or as our callers do. */
export function withImported(
  offers: Offers,
  priced: PricedModel[],
  { add, prefix }: ImportOptions,
): Imported {
  const next = new Map(offers);
  const result: Imported = { offers: next, skipped: [], unknown: 0 };
  const byUpstreamId = groupBy(offers.values(), ({ spec }) => upstreamId(spec));
  for (const { id, upstream_id: _same, ...imported } of priced) {
    const named = offers.get(id);
    const matches = byUpstreamId.get(id) ?? (named ? [named] : []);
    for (const offer of matches) {
      const model = offer.spec.id;
      const current = effectiveSpec(offer);
      const { max_output_tokens } = imported;
      if (offer.source === "operator" && offer.spec.pricing)
        result.skipped.push({ model, reason: "its price is set in the provider's own models" });
      else if (add && offer.delistedAt !== null)
        next.set(model, { ...offer, source: "import", imported: withoutGaps(imported), delistedAt: null });
      else if (!saysNothingNew(imported.pricing, current.pricing))
        next.set(model, { ...offer, imported: withoutGaps(imported) });
      // Without a limit, each call is held for a whole context of output.
      else if (max_output_tokens && current.max_output_tokens === undefined)
        next.set(model, { ...offer, imported: { ...offer.imported, max_output_tokens } });
    }
    if (matches.length > 0) continue;
    const added = add ? newOffer(id, prefix, withoutGaps(imported)) : null;
    if (added && !next.has(added.spec.id)) next.set(added.spec.id, added);
    else result.unknown++;
  }
  return result;
}

/** A file that already has the prefix, as OpenRouter's has `openai/`, has it only as our callers' name. */
function newOffer(id: string, prefix: string, imported: ImportedFields): StoredOffer | null {
  const upstream_id = id.startsWith(prefix) ? id.slice(prefix.length) : id;
  const { data: spec } = OfferSpec.safeParse({
    id: prefix + upstream_id,
    upstream_id,
    context_length: ASSUMED_CONTEXT_LENGTH,
  });
  return spec ? { source: "import", spec, imported, shadow: false, delistedAt: null } : null;
}

/** A file may lack a class of price that we have, such as the hour-long cache write. That is no reason to lose it. */
function saysNothingNew(imported: Pricing | undefined, current: Pricing | undefined): boolean {
  const isWithin = (part: unknown, whole: unknown): boolean =>
    typeof part === "object" && part !== null
      ? Object.entries(part).every(([name, value]) => isWithin(value, Object(whole)[name]))
      : part === whole;
  return isWithin(imported, current);
}

/** What the file does not say must not hide what the listing does. */
function withoutGaps<Fields extends object>(fields: Fields): Fields {
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined)) as Fields;
}
