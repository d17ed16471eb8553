import type { Admission, Application } from "../../core/account/admit.ts";
import type { Settlement } from "../../core/account/settle.ts";
import type { Generation } from "../../core/calls/generation.ts";
import { WaybillError } from "../../core/errors.ts";
import { askAccount } from "../accounts/client.ts";
import { takeStep } from "../accounts/payment-steps.ts";
import type { Context } from "../context.ts";
import type { KeyHolder } from "../keys/api-keys.ts";
import type { Witness } from "../routing/health.ts";

/** Whoever pays for a call. The pipeline admits once, and then either settles or releases. */
export interface Payer extends Witness {
  /** How the caller can learn whether a call was charged, if not by asking for its receipt. */
  ifUnconfirmed?: string;
  admit(application: Omit<Application, "keyHash">): Promise<Admission>;
  /** What `admit` would check a plan against. Like `admit`, it refuses a payer that may not call. */
  settingsVersion(): Promise<number>;
  settle(generation: Generation): Promise<Settlement>;
  release(id: string, generation: Generation | null): Promise<void>;
}

/** Pays from the prepaid balance of an API key's account. */
export function keyPayer(ctx: Context, { accountId, keyHash }: KeyHolder): Payer {
  const release: Payer["release"] = async (id, generation) => {
    await takeStep(ctx, accountId, { type: "release", id, generation });
  };
  return {
    accountId,
    callerId: keyHash,
    release,

    async settingsVersion() {
      const [, totals] = await Promise.all([
        askAccount(ctx, accountId, (account) => account.authorize(keyHash, "call")),
        askAccount(ctx, accountId, (account) => account.totals()),
      ]);
      return totals.settingsVersion;
    },

    async admit(application) {
      try {
        return (await takeStep(ctx, accountId, { type: "admit", application: { ...application, keyHash } }))
          .result;
      } catch (error) {
        // The hold may have been made and only its answer lost.
        const mayHaveCommitted =
          error instanceof WaybillError && error.problem.type === "account_unavailable";
        if (mayHaveCommitted) ctx.background("release", release(application.id, null));
        throw error;
      }
    },

    async settle(generation) {
      const { result, wasRetried } = await takeStep(ctx, accountId, { type: "settle", generation });
      // Only a dead call's hold is ended by another, so if a retry finds it gone, the first try committed.
      return result.kind === "no_hold" && wasRetried ? { kind: "settled" } : result;
    },
  };
}
