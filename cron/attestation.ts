import { enclaveOf, offersAt } from "../core/attestation/standing.ts";
import type { Catalogue } from "../core/catalogue/catalogue.ts";
import { checkEnclave, type EnclaveProvider, logBundle } from "../services/attestation/check.ts";
import { catalogue } from "../services/catalogue/catalogue.ts";
import type { Context } from "../services/context.ts";
import { describeError } from "../services/log.ts";
import { addSteps, type Job, type Step } from "./job.ts";

/** So many can all time out within a trigger's 15 minutes. */
const MAX_ENCLAVES = 40;

const NOTHING: Step = { counts: { passed: 0, refused: 0, unreachable: 0 }, cursor: null };

/** Challenges every enclave. Providers are asked side by side, so that a slow one delays only itself. */
export const attestation: Job = {
  name: "attestation",
  isLong: true,
  async step(ctx) {
    const known = await catalogue.reload(ctx);
    const steps = known.providers
      .filter((provider): provider is EnclaveProvider => provider.enabled && Boolean(provider.attestation))
      .map((provider) =>
        attestProvider(ctx, known, provider).catch((error) => ({
          ...NOTHING,
          failure: `${provider.id}:${describeError(error).error}`,
        })),
      );
    return (await Promise.all(steps)).reduce(addSteps, NOTHING);
  },
};

async function attestProvider(ctx: Context, known: Catalogue, provider: EnclaveProvider): Promise<Step> {
  await logBundle(ctx, provider);
  const enclaves = [...new Set(offersAt(known, provider).map(enclaveOf))];
  let done = enclaves.length > MAX_ENCLAVES ? { ...NOTHING, failure: `${provider.id}:too_many` } : NOTHING;
  for (const model of enclaves.slice(0, MAX_ENCLAVES)) {
    const outcome = await checkEnclave(ctx, provider, model);
    const count = outcome === "passed" || outcome === "unreachable" ? outcome : "refused";
    const failure = outcome === "passed" ? undefined : `${provider.id}:${outcome}`;
    done = addSteps(done, { counts: { [count]: 1 }, cursor: null, failure });
    // A withdrawal does not wait for the provider's other enclaves.
    if (count === "refused") await catalogue.reload(ctx);
  }
  await catalogue.reload(ctx);
  return done;
}
