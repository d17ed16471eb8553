// Reads a file of prices: OpenRouter's /models, or models.dev's api.json.

import type { z } from "zod";
import { fail } from "../errors.ts";
import { groupBy } from "../group.ts";
import { isObject, type JsonObject, nonEmptyString, objectOrEmpty, objectsIn } from "../json/types.ts";
import { firstFault } from "../json/validate.ts";
import { MAX_MODELS_PER_PROVIDER } from "../limits.ts";
import { quoted } from "../text.ts";
import { listedOffer } from "./listing.ts";
import { type ListedModel, perToken } from "./listing-formats.ts";
import { OfferSpec } from "./provider.ts";

export interface Skipped {
  model: string;
  reason: string;
}

const PricedModel = OfferSpec.partial({ context_length: true });
export type PricedModel = z.infer<typeof PricedModel>;

interface PriceFile {
  /** Each has a price, and the file's id for the model. */
  offers: PricedModel[];
  skipped: Skipped[];
}

/** Longer than any id that we take. */
const MAX_NAME_CHARS = 201;

/** `from` is the provider to take from a models.dev file, which has them all. */
export function readPriceFile(file: unknown, from: string): PriceFile {
  const list = Array.isArray(file) ? file : objectOrEmpty(file).data;
  const models = Array.isArray(list) ? objectsIn(list) : modelsDevModels(file, from);
  if (models.length === 0) fail("invalid_request", "The file has no models. Check that it is whole.");
  if (models.length > MAX_MODELS_PER_PROVIDER)
    fail("invalid_request", `The file has more than ${MAX_MODELS_PER_PROVIDER} models. Cut it down.`);

  const copies = groupBy(models, ({ id }) => nonEmptyString(id)?.slice(0, MAX_NAME_CHARS) ?? "");
  const result: PriceFile = { offers: [], skipped: [] };
  for (const [model, [first = {}, ...others]] of copies) {
    const read = readModel(first);
    const isAmbiguous = others.some((other) => JSON.stringify(readModel(other)) !== JSON.stringify(read));
    const outcome = isAmbiguous ? "it is in the file twice, and the entries differ" : read;
    if (typeof outcome === "string") result.skipped.push({ model, reason: outcome });
    else result.offers.push(outcome);
  }
  return result;
}

/** An offer, or why there is none. */
function readModel(model: JsonObject): PricedModel | string {
  const { output_modalities: listed } = objectOrEmpty(model.architecture);
  const outputs: unknown[] = Array.isArray(listed) ? listed : [];
  if (outputs.some((kind) => kind !== "text" && kind !== "embeddings"))
    return "its output is not text, and we have no price for that";
  const operations: ListedModel["operations"] = outputs.includes("embeddings") ? ["embedding"] : undefined;
  // The parameters are those that the file's publisher takes, which may not be this provider.
  const fields = listedOffer({ ...model, operations, supported_parameters: undefined });
  if (!fields.pricing) return "a price is missing, varies, or is not written as its format requires";
  const { data, error } = PricedModel.safeParse({ ...fields, id: model.id });
  if (!error) return data;
  const { field, reason } = firstFault(error);
  return `${field}: ${reason}`;
}

function modelsDevModels(file: unknown, from: string): JsonObject[] {
  const hasModels = (value: unknown) => isObject(objectOrEmpty(value).models);
  const providers = new Map(Object.entries(objectOrEmpty(file)).filter(([, value]) => hasModels(value)));
  const provider = hasModels(file) ? file : providers.get(from);
  if (!provider && providers.size === 0) {
    const message =
      "The file is neither OpenRouter's model list, {\"data\": […]}, nor models.dev's api.json.";
    fail("invalid_request", `${message} Send one of those.`);
  }
  if (!provider) {
    const alike = [...providers.keys()]
      .filter((id) => id.includes(from.slice(0, 4).toLowerCase()))
      .slice(0, 5);
    const hint = alike.length > 0 ? `, such as ${alike.map(quoted).join(" or ")}` : "";
    fail("invalid_request", `The file has no provider ${quoted(from)}. Name one in "from"${hint}.`, {
      param: "from",
    });
  }
  const models = Object.entries(objectOrEmpty(objectOrEmpty(provider).models));
  return models.map(([id, model]) => fromModelsDev(id, objectOrEmpty(model)));
}

function fromModelsDev(id: string, { name, family, cost, limit, modalities }: JsonObject): JsonObject {
  const prices = objectOrEmpty(cost);
  const { input, output } = objectOrEmpty(modalities);
  // It lists an embedding model as writing text, with the size of its vectors as the output limit.
  const embeds = /embed/i.test(`${id} ${nonEmptyString(family) ?? ""}`);
  const audioCostsMore = Number(perToken(prices.input_audio)) > Number(perToken(prices.input));
  const inputs = (Array.isArray(input) ? input : null)
    ?.map((kind) => (kind === "pdf" ? "file" : kind))
    .filter((kind) => !(audioCostsMore && (kind === "audio" || kind === "video")));
  return {
    id,
    name,
    context_length: objectOrEmpty(limit).context,
    max_completion_tokens: embeds ? undefined : objectOrEmpty(limit).output,
    architecture: { input_modalities: inputs, output_modalities: embeds ? ["embeddings"] : output },
    pricing: { ...tokenPrices(prices), overrides: tiersOf(prices) },
  };
}

function tiersOf({ tiers, context_over_200k: legacy }: JsonObject): JsonObject[] {
  // The older field says 200,000 for any threshold, so it counts only where there are no tiers.
  const listed = tiers ?? (isObject(legacy) ? [{ ...legacy, tier: { size: 200_000 } }] : []);
  return objectsIn(listed).map((tier) => ({
    min_prompt_tokens: objectOrEmpty(tier.tier).size ?? "unstated",
    ...tokenPrices(tier),
  }));
}

function tokenPrices(cost: JsonObject): JsonObject {
  return {
    prompt: perToken(cost.input),
    completion: perToken(cost.output),
    internal_reasoning: perToken(cost.reasoning),
    input_cache_read: perToken(cost.cache_read),
    input_cache_write: perToken(cost.cache_write),
  };
}
