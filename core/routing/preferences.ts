import * as z from "zod";
import { DisclosureCeiling } from "../lanes/disclosure.ts";
import { LANES } from "../lanes/lanes.ts";
import { Usd } from "../money/amounts.ts";

const Names = z.array(z.string().max(100)).max(200).nullish();
const SortKey = z.enum(["price", "throughput", "latency"]);
export type SortKey = z.infer<typeof SortKey>;

const Cutoff = z.number().nonnegative().nullish();

/** We keep one moving average for each offer, so the lowest percentile given stands for it. */
const Threshold = z
  .union([z.number().nonnegative(), z.strictObject({ p50: Cutoff, p75: Cutoff, p90: Cutoff, p99: Cutoff })])
  .transform((value) =>
    typeof value === "number" ? value : (value.p50 ?? value.p75 ?? value.p90 ?? value.p99),
  );

/** OpenRouter's `provider` object. Strict, since a misspelt restriction must not be ignored. */
export const Preferences = z.strictObject({
  lane: z.enum(LANES).nullish().describe("The least privacy that the call may have."),
  disclosure: DisclosureCeiling.nullish().describe("A ceiling on how a provider may handle the call."),
  order: Names,
  only: Names,
  ignore: Names,
  allow_fallbacks: z.boolean().nullish(),
  require_parameters: z.boolean().nullish(),
  data_collection: z.enum(["allow", "deny"]).nullish(),
  zdr: z.boolean().nullish(),
  quantizations: Names,
  sort: z
    .union([
      SortKey,
      z.strictObject({ by: SortKey.nullish(), partition: z.enum(["model", "none"]).nullish() }),
    ])
    .transform((sort) => (typeof sort === "string" ? { by: sort, partition: null } : sort))
    .nullish(),
  preferred_min_throughput: Threshold.nullish().describe("Tokens a second."),
  preferred_max_latency: Threshold.nullish().describe("Seconds to the first token."),
  max_price: z
    .strictObject({
      prompt: Usd.nullish(),
      completion: Usd.nullish(),
      request: Usd.nullish(),
      image: Usd.nullish(),
    })
    .nullish()
    .describe("USD per million tokens, per request and per image."),
});
export type Preferences = z.output<typeof Preferences>;

/** Splits `:floor` or `:nitro` from a model name. Any other suffix is part of the id. */
export function splitSuffix(name: string): { name: string; sort: SortKey | null } {
  if (name.endsWith(":floor")) return { name: name.slice(0, -":floor".length), sort: "price" };
  if (name.endsWith(":nitro")) return { name: name.slice(0, -":nitro".length), sort: "throughput" };
  return { name, sort: null };
}

/** Where a provider stands in a caller's list, by id or display name in any case; -1 if absent. */
export function indexIn(names: string[], provider: { id: string; name?: string }): number {
  const own = [provider.id.toLowerCase(), provider.name?.toLowerCase()];
  return names.findIndex((name) => own.includes(name.toLowerCase()));
}
