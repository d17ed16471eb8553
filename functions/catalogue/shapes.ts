import * as z from "zod";
import type { Offer } from "../../core/catalogue/catalogue.ts";
import { ProviderId } from "../../core/catalogue/provider.ts";
import { LANES } from "../../core/lanes/lanes.ts";
import { lanesOf } from "../../core/lanes/request.ts";
import { Pricing } from "../../core/money/prices.ts";
import { blendedPrice } from "../../core/routing/order.ts";
import { unixSeconds } from "../../core/time.ts";
import { alwaysNull } from "../shapes.ts";

const NOT_KNOWN = alwaysNull(["default_parameters", "per_request_limits", "supported_voices"]);

/** OpenAI's fields and OpenRouter's together: each kind of client ignores the other's. */
export const Model = z.object({
  id: z.string(),
  object: z.literal("model"),
  created: z.int(),
  owned_by: z.string(),
  canonical_slug: z.string(),
  name: z.string(),
  description: z.string(),
  context_length: z.int(),
  architecture: z.object({
    modality: z.string(),
    input_modalities: z.array(z.string()),
    output_modalities: z.array(z.string()),
    tokenizer: z.string(),
    instruct_type: z.null(),
  }),
  pricing: Pricing.describe("Of the cheapest offer, margin included."),
  top_provider: z.object({
    context_length: z.int(),
    max_completion_tokens: z.int(),
    is_moderated: z.boolean(),
  }),
  supported_parameters: z
    .array(z.string())
    .describe("Those that an offer has declared. Others may work too."),
  lanes: z.array(z.enum(LANES)).describe("Those on which an offer can serve it now."),
  links: z.object({ details: z.string() }),
  ...NOT_KNOWN.shape,
});

function outputOf({ operations }: Offer["spec"]): string {
  if (operations?.every((operation) => operation === "embedding")) return "embeddings";
  return operations?.every((operation) => operation === "rerank") ? "rerank" : "text";
}

/** `offers` are those of one model, of which there is always at least one. */
export function presentModel(offers: Offer[]): z.input<typeof Model> {
  const cheapest = offers.reduce((best, offer) => (blendedPrice(offer) < blendedPrice(best) ? offer : best));
  const { model: id, spec } = cheapest;
  const inputs = [...new Set(offers.flatMap((offer) => offer.spec.input_modalities ?? ["text"]))];
  const output = outputOf(spec);
  return {
    id,
    object: "model",
    created: unixSeconds(Math.min(...offers.map(({ createdAt }) => createdAt))),
    owned_by: id.includes("/") ? id.slice(0, id.indexOf("/")) : cheapest.provider.id,
    canonical_slug: id,
    name: spec.name ?? id,
    description: spec.description ?? "",
    context_length: Math.max(...offers.map((offer) => offer.spec.context_length)),
    architecture: {
      modality: `${inputs.join("+")}->${output}`,
      input_modalities: inputs,
      output_modalities: [output],
      tokenizer: "Other",
      instruct_type: null,
    },
    pricing: cheapest.pricing,
    top_provider: {
      context_length: spec.context_length,
      max_completion_tokens: cheapest.maxOutputTokens,
      is_moderated: false,
    },
    supported_parameters: [...new Set(offers.flatMap((offer) => offer.spec.supported_parameters ?? []))],
    lanes: lanesOf(offers, Date.now()),
    links: { details: `/api/v1/models/${id}/endpoints` },
    ...NOT_KNOWN.values,
  };
}

export const ModelParam = z.object({ model: z.string().max(300).describe("A model id, slashes and all.") });

export const ProviderParam = z.object({ id: ProviderId });

export const API_PREFIXES = ["/v1", "/api/v1"];
