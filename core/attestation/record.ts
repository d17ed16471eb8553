import * as z from "zod";
import type { Offer } from "../catalogue/catalogue.ts";
import { upstreamId } from "../catalogue/provider.ts";
import { isoTime } from "../time.ts";
import { isFresh, lapsesAt } from "./attested.ts";

/** One model at one enclave provider, as the public record has it. */
export const EnclaveOffer = z.object({
  provider: z.string(),
  model: z.string(),
  upstream_id: z.string().describe("The provider's name for the model, which encryption binds."),
  attestation: z
    .object({
      sha256: z.string().describe("Of the evidence."),
      verified_at: z.iso.datetime(),
      lapses_at: z.iso.datetime(),
      simulated: z.boolean(),
      e2ee_key: z.string().nullable().describe("Verify the evidence rather than trust this."),
    })
    .nullable()
    .describe("Null unless it is attested now."),
});
export type EnclaveOffer = z.infer<typeof EnclaveOffer>;

export function presentOffer({ provider, model, spec, attestation }: Offer, now: number): EnclaveOffer {
  return {
    provider: provider.id,
    model,
    upstream_id: upstreamId(spec),
    attestation: isFresh(attestation, now)
      ? {
          sha256: attestation.sha256,
          verified_at: isoTime(attestation.verifiedAt),
          lapses_at: isoTime(lapsesAt(attestation)),
          simulated: attestation.simulated ?? false,
          e2ee_key: attestation.e2eeKey ?? null,
        }
      : null,
  };
}
