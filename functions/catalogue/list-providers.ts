import * as z from "zod";
import { effectiveSpec, isPriced } from "../../core/catalogue/offers.ts";
import { OfferSpec, ProviderOptions } from "../../core/catalogue/provider.ts";
import { groupBy } from "../../core/group.ts";
import { OUT_OF_CREDIT_MS } from "../../core/routing/health.ts";
import { isoTime } from "../../core/time.ts";
import { type OfferRow, readCatalogue, type StoredCatalogue } from "../../db/queries/catalogue.ts";
import { route } from "../route.ts";

const StoredProvider = ProviderOptions.extend({
  id: z.string(),
  has_api_key: z.boolean().describe("The key itself is never shown again."),
  models: z.array(OfferSpec).describe("As the operator wrote them."),
  discovered: z.array(OfferSpec).describe("From its listing or an import, at the prices that apply."),
  imported: z.array(z.string()).describe("The models that have imported prices."),
  in_shadow: z.array(z.string()).describe("The models that wait to be promoted."),
  unpriced: z.array(z.string()).describe("The models that are not served for want of a price."),
  probe_failed_at: z.iso.datetime().nullable().describe("Null unless it failed its last probe."),
  out_of_credit_until: z.iso.datetime().nullable().describe("Null unless it is out of routing for that."),
});

export const listProviders = route({
  method: "get",
  path: "/admin/providers",
  summary: "List providers and their models",
  access: "operator",
  reply: z.object({ data: z.array(StoredProvider) }),
  handle: async ({ ctx }) => ({ data: presentProviders(await readCatalogue(ctx.db)) }),
});

function presentProviders({ providers, offers }: StoredCatalogue): z.input<typeof StoredProvider>[] {
  const offersOf = groupBy(offers, ({ providerId }) => providerId);
  return providers.map(({ id, options, sealedApiKey, probeFailedAt, outOfCreditAt }) => {
    const own = offersOf.get(id) ?? [];
    const modelsThat = (test: (offer: OfferRow) => boolean) => own.filter(test).map(({ model }) => model);
    const backAt = (outOfCreditAt ?? 0) + OUT_OF_CREDIT_MS;
    return {
      id,
      ...options,
      has_api_key: sealedApiKey !== null,
      models: own.filter(({ source }) => source === "operator").map(({ spec }) => spec),
      discovered: own.filter(({ source }) => source !== "operator").map(effectiveSpec),
      imported: modelsThat(({ imported }) => imported !== null),
      in_shadow: modelsThat(({ shadow }) => shadow),
      unpriced: modelsThat((offer) => !isPriced(offer)),
      probe_failed_at: isoTime(probeFailedAt),
      out_of_credit_until: isoTime(backAt > Date.now() ? backAt : null),
    };
  });
}
