import * as z from "zod";
import { bundleOf } from "../../core/attestation/evidence.ts";
import { AllowList } from "../../core/attestation/measurements.ts";
import { EnclaveOffer, presentOffer } from "../../core/attestation/record.ts";
import { fail } from "../../core/errors.ts";
import { checksBefore } from "../../db/queries/attestation.ts";
import { catalogue } from "../../services/catalogue/catalogue.ts";
import { ProviderParam } from "../catalogue/shapes.ts";
import { route } from "../route.ts";
import { pageFrom, pageOf, pagingBy } from "../shapes.ts";
import { Check, presentCheck } from "./shapes.ts";

function noSuchEnclave(): never {
  return fail("not_found", "There is no such enclave provider. GET /api/v1/attestation lists them.");
}

export const getRecord = route({
  method: "get",
  path: "/api/v1/attestation/providers/{id}",
  summary: "Read an enclave provider's allow-list, its models' attestations and its last check",
  access: "public",
  params: ProviderParam,
  reply: z.object({
    data: z.object({
      provider: z.string(),
      protocol: z.string(),
      measurements: AllowList,
      bundle_sha256: z.string().describe("Finds the allow-list in the log, once the job has run."),
      models: z.array(EnclaveOffer),
      last_check: Check.nullable(),
    }),
  }),
  async handle({ ctx, params: { id } }) {
    const known = await catalogue.recent(ctx);
    const { protocol, measurements } =
      known.providers.find((provider) => provider.id === id && provider.enabled)?.attestation ??
      noSuchEnclave();
    const offers = [...known.offers.values()].flat().filter(({ provider }) => provider.id === id);
    const [last] = await checksBefore(ctx.db, id, undefined, 1);
    return {
      data: {
        provider: id,
        protocol,
        measurements,
        bundle_sha256: bundleOf(id, measurements).sha256,
        models: offers.map((offer) => presentOffer(offer, Date.now())),
        last_check: last ? presentCheck(last) : null,
      },
    };
  },
});

export const listChecks = route({
  method: "get",
  path: "/api/v1/attestation/providers/{id}/history",
  summary: "List the checks of a provider's enclaves, newest first",
  access: "public",
  params: ProviderParam,
  query: pagingBy(/^[0-9a-f]{1,32}$/),
  reply: pageOf(Check),
  async handle({ ctx, params: { id }, query: { cursor, limit } }) {
    // A stranger's text must not reach Postgres, which may log it.
    if (!(await catalogue.get(ctx)).providers.some((provider) => provider.id === id)) noSuchEnclave();
    const checks = await checksBefore(ctx.db, id, cursor, limit + 1);
    return pageFrom(checks.map(presentCheck), limit);
  },
});
