import { type Cap, type Stake, tightestCap } from "../../core/account/caps.ts";
import { upstreamPico } from "../../core/byok/own-key.ts";
import { maxPico, type Pico } from "../../core/money/pico.ts";
import type { Payer } from "./payer.ts";

/** A payer with one more cap: what one call costs, with what a provider bills to the account's own key. */
export function withCeiling(payer: Payer, ceilingPico: Pico, description: string): Payer {
  const cap: Cap = {
    name: "cost_ceiling",
    description,
    roomPico: ceilingPico,
    countsByok: true,
  };
  const fits = (stake: Stake) => tightestCap([cap], stake).leftPico >= 0n;
  return {
    ...payer,

    async admit(application) {
      const { stake, lesserStake } = application;
      if (fits(stake)) return payer.admit(application);
      if (lesserStake && fits(lesserStake)) {
        const admission = await payer.admit({ ...application, stake: lesserStake, lesserStake: null });
        return admission.kind === "held" ? { kind: "held_lesser" } : admission;
      }
      // ADMIT is not asked, and newer settings might give a cheaper plan.
      const settingsVersion = await payer.settingsVersion();
      if (settingsVersion > application.settingsVersion) return { kind: "stale", settingsVersion };
      return { kind: "over_cap", cap, caps: [cap] };
    },

    async settle(generation) {
      const chargeablePico = maxPico(ceilingPico - upstreamPico(generation.byok), 0n);
      return generation.costPico > chargeablePico
        ? { kind: "short", chargeablePico }
        : payer.settle(generation);
    },
  };
}
