import type { Attested } from "../attestation/attested.ts";
import { fail } from "../errors.ts";
import { groupBy } from "../group.ts";
import { type Pricing, type RateCard, rateCard, withMargin } from "../money/prices.ts";
import type { PriceRef } from "../receipts/claims.ts";
import { quoted } from "../text.ts";
import { openAiAbilities } from "./openai-models.ts";
import type { OfferSpec, ProviderOptions, Settings } from "./provider.ts";
import { upstreamId } from "./provider.ts";

/** The lowest output limit of any Claude from the fourth on. Anthropic refuses a call that asks for more than a model's. */
const LEAST_CLAUDE_OUTPUT = 32_000;

export interface Provider extends ProviderOptions {
  id: string;
  apiKey: string | null;
}

interface ListedOffer {
  providerId: string;
  spec: OfferSpec;
  shadow: boolean;
  createdAt: number;
}

/** A model at a provider, ready to route to. */
export interface Offer {
  /** Unique in the catalogue. */
  key: string;
  model: string;
  provider: Provider;
  spec: OfferSpec;
  createdAt: number;
  maxOutputTokens: number;
  /** The most that a call without a limit of its own can be answered with. */
  defaultOutputTokens: number;
  /** What a customer pays, as listed and as rates. */
  pricing: Pricing;
  rates: RateCard;
  /** The rates without the margin. */
  providerRates: RateCard;
  /** Where those prices are in the public price list. */
  price?: PriceRef;
  attestation?: Attested;
  /** Set on the copy of an offer that is called with the customer's own key. */
  byok?: { keyId: string; isFallback: boolean; marginRates: RateCard };
  /** The customer's own key whose settings forbid calling this offer with the operator's. */
  barredBy?: string;
}

export interface Catalogue {
  providers: Provider[];
  /** The priced offers of enabled providers, by model id. */
  offers: Map<string, Offer[]>;
  /** Models that a provider has but that nobody has priced, with those providers' ids. */
  unpriced: Map<string, string[]>;
  /** Priced offers that wait to be promoted. */
  shadow: Offer[];
  /** The accounts that may call some of those. */
  testers: Set<string>;
  /** Short names, such as `gpt-4o` for `openai/gpt-4o`, where only one model has that name. */
  shortNames: Map<string, string>;
}

export function offerKey(providerId: string, model: string): string {
  return `${providerId} ${model}`;
}

export function buildCatalogue(providers: Provider[], listed: ListedOffer[], settings: Settings): Catalogue {
  const enabled = new Map(
    providers.filter(({ enabled }) => enabled).map((provider) => [provider.id, provider]),
  );
  const served: Offer[] = [];
  const shadow: Offer[] = [];
  const unpriced = new Map<string, string[]>();
  for (const { providerId, spec, createdAt, shadow: isInShadow } of listed) {
    const provider = enabled.get(providerId);
    if (!provider) continue;
    if (!spec.pricing) {
      unpriced.set(spec.id, [...(unpriced.get(spec.id) ?? []), providerId]);
      continue;
    }
    const pricing = withMargin(spec.pricing, provider.margin_bps ?? settings.margin_bps);
    (isInShadow ? shadow : served).push({
      key: offerKey(providerId, spec.id),
      model: spec.id,
      provider,
      spec: { ...openAiAbilities(upstreamId(spec), provider), ...spec },
      createdAt,
      maxOutputTokens: spec.max_output_tokens ?? spec.context_length,
      defaultOutputTokens: spec.max_output_tokens ?? unknownLimit(spec, provider),
      pricing,
      rates: rateCard(pricing),
      providerRates: rateCard(spec.pricing),
    });
  }
  const testers = new Set(shadow.flatMap(({ provider }) => provider.shadow_accounts ?? []));
  return { providers, unpriced, shadow, testers, ...indexed(served, unpriced) };
}

/** Only Anthropic's dialect is always sent a limit. Any other model may write until its context is full. */
function unknownLimit({ context_length }: OfferSpec, { dialect }: Provider): number {
  return dialect === "anthropic" ? Math.min(context_length, LEAST_CLAUDE_OUTPUT) : context_length;
}

/** The catalogue that an account's calls are planned from. */
export function catalogueFor(catalogue: Catalogue, accountId: string): Catalogue {
  if (!catalogue.testers.has(accountId)) return catalogue;
  const tried = catalogue.shadow.filter(({ provider }) => provider.shadow_accounts?.includes(accountId));
  return { ...catalogue, ...indexed([...catalogue.offers.values(), tried].flat(), catalogue.unpriced) };
}

function indexed(served: Offer[], unpriced: Catalogue["unpriced"]): Pick<Catalogue, "offers" | "shortNames"> {
  const offers = groupBy(served, ({ model }) => model);
  // A model that is not served must not take a short name away from one that is.
  const all = uniqueShortNames(new Set([...offers.keys(), ...unpriced.keys()]));
  return { offers, shortNames: new Map([...all, ...uniqueShortNames(new Set(offers.keys()))]) };
}

/** The model id that a caller's name stands for, or null. */
export function resolveModel(catalogue: Catalogue, name: string): string | null {
  if (catalogue.offers.has(name)) return name;
  const model = catalogue.shortNames.get(name);
  if (catalogue.unpriced.has(name) && !catalogue.offers.has(model ?? "")) return name;
  // Ollama apps add this tag to a name that has none.
  const untagged = name.replace(/:latest$/, "");
  return model ?? (untagged === name ? null : resolveModel(catalogue, untagged));
}

/** The offers of a model that is served. */
export function offersOf(catalogue: Catalogue, name: string): Offer[] {
  const offers = catalogue.offers.get(resolveModel(catalogue, name) ?? "");
  return (
    offers ??
    fail("model_not_found", `No model ${quoted(name)} is served. GET /v1/models lists those that are.`)
  );
}

function uniqueShortNames(models: Set<string>): Map<string, string> {
  const names = new Map<string, string>();
  const ambiguous = new Set<string>();
  for (const model of models) {
    const bare = model.slice(model.indexOf("/") + 1);
    // Ollama lists `llama3:latest` for what its users call `llama3`.
    for (const name of new Set([bare, bare.replace(/:latest$/, ""), model.replace(/:latest$/, "")])) {
      if (names.has(name)) ambiguous.add(name);
      names.set(name, model);
    }
  }
  for (const name of ambiguous) names.delete(name);
  return names;
}
