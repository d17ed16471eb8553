import type { Catalogue, Offer, Provider } from "../catalogue/catalogue.ts";
import { upstreamId } from "../catalogue/provider.ts";
import { canonicalJson } from "../json/canonical.ts";
import { sha256Hex } from "../sha256.ts";
import type { Config } from "../variables.ts";

/** The last word on one enclave. */
interface Finding {
  providerId: string;
  model: string | null;
  terms: string;
  outcome: string;
  checkedAt: number;
  sha256: string | null;
  notAfter: number | null;
  e2eeKey: string | null;
  simulated: boolean;
}

export function allowsSimulated(config: Pick<Config, "SIMULATED_ATTESTATION" | "ON_CLOUDFLARE">): boolean {
  return config.SIMULATED_ATTESTATION && !config.ON_CLOUDFLARE;
}

/** A check counts only while the provider's address and settings are those that it was made under. */
export function termsOf({ base_url, attestation }: Provider): string {
  return sha256Hex(canonicalJson({ base_url, attestation }));
}

export function offersAt({ offers, shadow }: Catalogue, provider: Provider): Offer[] {
  return [...offers.values(), shadow].flat().filter((offer) => offer.provider.id === provider.id);
}

/** Which of its provider's enclaves serves an offer: the model's own, or null for the one that serves all. */
export function enclaveOf({ provider, spec }: Offer): string | null {
  return provider.attestation?.per_model ? upstreamId(spec) : null;
}

/** Gives each offer the attestation that counts for it. */
export function markAttested(catalogue: Catalogue, findings: Finding[], allowSimulated: boolean): void {
  for (const provider of catalogue.providers.filter(({ attestation }) => attestation)) {
    const terms = termsOf(provider);
    const own = findings.filter((finding) => finding.providerId === provider.id && finding.terms === terms);
    for (const offer of offersAt(catalogue, provider)) {
      const found = own.find(({ model }) => model === enclaveOf(offer));
      if (found?.outcome !== "passed" || !found.sha256 || (found.simulated && !allowSimulated)) continue;
      offer.attestation = {
        sha256: found.sha256,
        verifiedAt: found.checkedAt,
        notAfter: found.notAfter ?? undefined,
        e2eeKey: found.e2eeKey ?? undefined,
        simulated: found.simulated || undefined,
      };
    }
  }
}
