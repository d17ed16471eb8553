import * as z from "zod";
import { ModelId } from "../../core/catalogue/provider.ts";
import { MAX_MODELS_PER_PROVIDER } from "../../core/limits.ts";
import { setShadow } from "../../services/catalogue/offers.ts";
import { route } from "../route.ts";
import { Changes, presentChanges } from "./revised.ts";
import { ProviderParam } from "./shapes.ts";

const MOVES = [
  {
    verb: "promote",
    shadow: false,
    summary: "Give a provider's offers in shadow their share of the traffic",
  },
  { verb: "demote", shadow: true, summary: "Put a provider's offers back in shadow" },
];

export const promoteAndDemote = MOVES.map(({ verb, shadow, summary }) =>
  route({
    method: "post",
    path: `/admin/providers/{id}/${verb}`,
    summary,
    access: "operator",
    params: ProviderParam,
    query: z.strictObject({}),
    reads: {
      body: { class: "setting", use: "Names the models.", kept: "Whether each is in shadow, in offers." },
    },
    body: z
      .strictObject({
        models: z.array(ModelId).min(1).max(MAX_MODELS_PER_PROVIDER).optional().describe("Default: all."),
      })
      .optional(),
    reply: z.object({ data: Changes }),
    async handle({ ctx, params, body }) {
      return { data: presentChanges(await setShadow(ctx, params.id, body?.models, shadow), false) };
    },
  }),
);
