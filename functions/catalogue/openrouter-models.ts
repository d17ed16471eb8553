import * as z from "zod";
import { type Offer, offersOf } from "../../core/catalogue/catalogue.ts";
import { catalogue } from "../../services/catalogue/catalogue.ts";
import type { Context } from "../../services/context.ts";
import { health } from "../../services/routing/health.ts";
import { route } from "../route.ts";
import { Model, ModelParam, presentModel } from "./shapes.ts";

const Names = z
  .string()
  .max(1000)
  .transform((text) => text.split(",").map((name) => name.trim()))
  .optional();

const Filters = z.object({
  output_modalities: Names.describe("Comma-separated, or `all`. A model must have one of them."),
  supported_parameters: Names.describe("Comma-separated. A model must have declared them all."),
});

/** OpenRouter's SDK asks for the next page until it gets a short one, so these cannot be ignored. */
const Page = Filters.extend({
  offset: z.coerce.number().int().nonnegative().default(0),
  limit: z.coerce.number().int().positive().optional().describe("Default: all."),
});

async function matching(ctx: Context, filters: z.output<typeof Filters>) {
  const { output_modalities: outputs = ["all"], supported_parameters: parameters = [] } = filters;
  const [{ offers }, board] = await Promise.all([catalogue.recent(ctx), health.get(ctx)]);
  const providerOf = (offer: Offer) => ({
    id: offer.provider.id,
    status: board.standing(offer, null, Date.now()).failing ? ("down" as const) : ("up" as const),
  });
  return [...offers.values()]
    .map((ofModel) => ({ ...presentModel(ofModel), providers: ofModel.map(providerOf) }))
    .filter(({ architecture }) =>
      ["all", ...architecture.output_modalities].some((kind) => outputs.includes(kind)),
    )
    .filter(({ supported_parameters }) => parameters.every((name) => supported_parameters.includes(name)));
}

const Listed = Model.extend({
  providers: z.array(z.object({ id: z.string(), status: z.enum(["up", "down"]) })),
});

function listing(path: string, summary: string, fixed: z.output<typeof Filters>) {
  return route({
    method: "get",
    path,
    summary,
    access: "public",
    query: Page,
    reply: z.object({
      object: z.literal("list"),
      data: z.array(Listed),
      total_count: z.int(),
      links: z.object({ next: z.string().nullable() }),
    }),
    async handle({ ctx, query }) {
      const models = await matching(ctx, { ...query, ...fixed });
      const end = query.offset + (query.limit ?? Infinity);
      const following = Object.entries({ ...query, offset: end }).map(([name, value]): [string, string] => [
        name,
        String(value),
      ]);
      return {
        object: "list" as const,
        data: models.slice(query.offset, end),
        total_count: models.length,
        links: { next: end < models.length ? `${path}?${new URLSearchParams(following)}` : null },
      };
    },
  });
}

export const openRouterModels = [
  listing("/api/v1/models", "List the models that are served, with their prices", {}),
  listing("/api/v1/embeddings/models", "List the models that only embed", {
    output_modalities: ["embeddings"],
  }),
  route({
    method: "get",
    path: "/api/v1/models/count",
    summary: "Count the models that are served",
    access: "public",
    query: Filters,
    reply: z.object({ data: z.object({ count: z.int() }) }),
    handle: async ({ ctx, query }) => ({ data: { count: (await matching(ctx, query)).length } }),
  }),
  route({
    method: "get",
    path: "/api/v1/model/{model}",
    summary: "Read one model",
    access: "public",
    params: ModelParam,
    reply: z.object({ data: Model }),
    handle: async ({ ctx, params }) => ({
      data: presentModel(offersOf(await catalogue.recent(ctx), params.model)),
    }),
  }),
];
