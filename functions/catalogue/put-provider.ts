import * as z from "zod";
import { ATTEMPT_CODES } from "../../core/calls/attempt.ts";
import { tableDate } from "../../core/catalogue/price-table.ts";
import { ProviderSpec } from "../../core/catalogue/provider-spec.ts";
import { saveProvider, storedKeyFor } from "../../services/catalogue/providers.ts";
import { route } from "../route.ts";
import { Flag, ModelLists } from "./revised.ts";
import { ProviderParam } from "./shapes.ts";

export const putProvider = route({
  method: "put",
  path: "/admin/providers/{id}",
  summary: "Add or replace a provider and its models",
  access: "operator",
  params: ProviderParam,
  query: z.object({
    keep_key: Flag.default(false).describe(
      "Without `api_key`, keep the stored one. `base_url` must be the same.",
    ),
  }),
  reads: {
    body: {
      class: "setting",
      use: "Sets up a provider.",
      kept: "All of it, in providers and offers. The key is sealed.",
    },
  },
  body: ProviderSpec,
  reply: z.object({
    data: ModelLists.extend({
      id: z.string(),
      listing_error: z.enum(ATTEMPT_CODES).nullable().describe("Why `discover` could not read the listing."),
      prices_as_of: z.iso.date().nullable().describe("The date of its built-in prices, if it uses any."),
    }),
  }),
  async handle({ ctx, params: { id }, query, body }) {
    const api_key = body.api_key ?? (query.keep_key ? await storedKeyFor(ctx, id, body) : undefined);
    const { served, shadow, unpriced, listingError } = await saveProvider(ctx, id, { ...body, api_key });
    const models = body.enabled ? { served, shadow, unpriced } : { served: [], shadow: [], unpriced: [] };
    return { data: { id, ...models, listing_error: listingError, prices_as_of: tableDate(body.discover) } };
  },
});
