// Words for a provider's offers, and for what a sync, an import or a promotion changes in them.

import type { OfferChange, OfferView } from "../../core/catalogue/changes.ts";
import { isObject } from "../../core/json/types.ts";
import { formatUsd, parseUsd } from "../../core/money/pico.ts";
import type { ModelLists, SavedProvider } from "./operator.ts";

export interface Changes extends ModelLists {
  dry_run: boolean;
  changes: OfferChange[];
}

const PER_UNIT = ["request", "image", "search_unit"];

export function describeProvider(provider: SavedProvider): string {
  const { id, listing_error, prices_as_of } = provider;
  const notes = [
    describeModels(provider),
    ...(prices_as_of ? [`built-in prices are of ${prices_as_of}`] : []),
    ...(listing_error ? [`its model listing could not be read (${listing_error})`] : []),
  ];
  return `${id}: ${notes.join("; ")}`;
}

function describeModels({ served, shadow, unpriced }: ModelLists): string {
  return [
    `${served.length} model${served.length === 1 ? "" : "s"}`,
    ...(shadow.length > 0 ? [`${shadow.length} more in shadow until they are promoted`] : []),
    ...(unpriced.length > 0 ? [`${unpriced.length} more not served until they have a price`] : []),
  ].join("; ");
}

export function describeChanges(id: string, result: Changes): string {
  const count = result.changes.length;
  const changes = `${count} change${count === 1 ? "" : "s"}`;
  return [
    ...result.changes.map(describeChange),
    result.dry_run ? `Dry run: ${changes}, and nothing was saved. It would leave` : `${changes}, leaving`,
    `${id}: ${describeModels(result)}`,
  ].join("\n");
}

function describeChange({ model, before, after }: OfferChange): string {
  if (!after) return `- ${model}`;
  const now = fieldsOf(after);
  if (!before) {
    const prices = after.pricing
      ? `prompt ${now.get("prompt")}, completion ${now.get("completion")}`
      : "no price";
    return `+ ${model}: ${prices}${after.shadow ? ", in shadow" : ""}`;
  }
  const was = fieldsOf(before);
  const changed = [...new Set([...was.keys(), ...now.keys()])].filter(
    (name) => was.get(name) !== now.get(name),
  );
  return `~ ${model}: ${changed.map((name) => `${name} ${was.get(name) ?? "none"} -> ${now.get(name) ?? "none"}`).join(", ")}`;
}

/** Every field as text, with token prices by the million, as people know them. */
function fieldsOf({ pricing, ...rest }: OfferView): Map<string, string> {
  const { overrides = [], ...base } = pricing ?? {};
  const tiers = overrides.flatMap(({ min_prompt_tokens: tokens, ...prices }) =>
    pricesOf(prices, ` above ${tokens}`),
  );
  const others = Object.entries(rest).map(([name, value]): [string, string] => [name, JSON.stringify(value)]);
  return new Map([...pricesOf(base, ""), ...tiers, ...others]);
}

function pricesOf(prices: unknown, suffix: string): [string, string][] {
  return Object.entries(isObject(prices) ? prices : {}).map(([name, price]) => [
    name + suffix,
    PER_UNIT.includes(name) ? `$${price}` : `$${formatUsd((parseUsd(String(price)) ?? 0n) * 1_000_000n)}/M`,
  ]);
}
