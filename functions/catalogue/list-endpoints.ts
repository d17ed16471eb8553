import * as z from "zod";
import { type Offer, offersOf } from "../../core/catalogue/catalogue.ts";
import { mayTake } from "../../core/catalogue/provider.ts";
import { Disclosure } from "../../core/lanes/disclosure.ts";
import { lanesOf } from "../../core/lanes/request.ts";
import { Pricing } from "../../core/money/prices.ts";
import type { Standing } from "../../core/routing/order.ts";
import { catalogue } from "../../services/catalogue/catalogue.ts";
import { health } from "../../services/routing/health.ts";
import { route } from "../route.ts";
import { alwaysNull } from "../shapes.ts";
import { API_PREFIXES, Model, ModelParam, presentModel } from "./shapes.ts";

const NOT_KNOWN = alwaysNull([
  "max_prompt_tokens",
  "latency_last_30m",
  "throughput_last_30m",
  "uptime_last_5m",
  "uptime_last_30m",
  "uptime_last_1d",
]);

const Endpoint = z.object({
  name: z.string(),
  tag: z.string().describe("The provider's id, for `provider.order` and the like."),
  provider_name: z.string(),
  model_id: z.string(),
  model_name: z.string(),
  context_length: z.int(),
  max_completion_tokens: z.int(),
  pricing: Pricing,
  quantization: z.string().nullable(),
  supported_parameters: z.array(z.string()),
  supports_implicit_caching: z.boolean(),
  supports_tool_choice: z.object({
    auto: z.boolean(),
    none: z.boolean(),
    required: z.boolean(),
    function: z.boolean(),
  }),
  data_collection: z.enum(["allow", "deny"]),
  zdr: z.boolean(),
  lanes: Model.shape.lanes,
  disclosure: Disclosure,
  health: z.object({
    status: z.enum(["up", "down"]),
    first_token_ms: z.number().nullable().describe("A moving average."),
    tokens_per_second: z.number().nullable().describe("A moving average."),
  }),
  ...NOT_KNOWN.shape,
});

const Endpoints = Model.pick({
  id: true,
  name: true,
  created: true,
  description: true,
  architecture: true,
}).extend({
  endpoints: z.array(Endpoint),
});

export const listEndpoints = API_PREFIXES.map((prefix) =>
  route({
    method: "get",
    path: `${prefix}/models/{model}/endpoints`,
    summary: "List a model's providers, with their prices and health",
    access: "public",
    params: ModelParam,
    reply: z.object({ data: Endpoints }),
    async handle({ ctx, params }) {
      const offers = offersOf(await catalogue.recent(ctx), params.model);
      const board = await health.get(ctx);
      const { id, name, created, description, architecture } = presentModel(offers);
      const endpoints = offers.map((offer) => present(offer, board.standing(offer, null, Date.now())));
      return { data: { id, name, created, description, architecture, endpoints } };
    },
  }),
);

function present(offer: Offer, standing: Standing): z.input<typeof Endpoint> {
  const { provider, spec, model, pricing } = offer;
  const choosesTools = mayTake(spec, "tool_choice");
  return {
    name: `${provider.name ?? provider.id} | ${model}`,
    tag: provider.id,
    provider_name: provider.name ?? provider.id,
    model_id: model,
    model_name: spec.name ?? model,
    context_length: spec.context_length,
    max_completion_tokens: offer.maxOutputTokens,
    pricing,
    quantization: spec.quantization ?? null,
    supported_parameters: spec.supported_parameters ?? [],
    supports_implicit_caching: pricing.input_cache_read !== undefined,
    supports_tool_choice: {
      auto: choosesTools,
      none: choosesTools,
      required: choosesTools,
      function: choosesTools,
    },
    data_collection: provider.data_collection,
    zdr: provider.zdr,
    lanes: lanesOf([offer], Date.now()),
    disclosure: provider.disclosure ?? {},
    health: {
      status: standing.failing ? "down" : "up",
      first_token_ms: standing.firstTokenMs,
      tokens_per_second: standing.tokensPerSecond,
    },
    ...NOT_KNOWN.values,
  };
}
