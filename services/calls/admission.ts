import { overCap } from "../../core/account/caps.ts";
import type { AccountSettings } from "../../core/account/settings.ts";
import { ownKeysOf } from "../../core/byok/offers.ts";
import type { ModelRequest } from "../../core/calls/request.ts";
import { catalogueFor } from "../../core/catalogue/catalogue.ts";
import { fail, WaybillError } from "../../core/errors.ts";
import { fittingOutput, type Plan, type PlanInput, planCall } from "../../core/routing/plan.ts";
import { cachedSettings, settingsAsOf } from "../accounts/settings.ts";
import { catalogue } from "../catalogue/catalogue.ts";
import type { Context } from "../context.ts";
import { health } from "../routing/health.ts";
import type { Payer } from "./payer.ts";

/** One to learn of a change and one to use it. More are for changes made in the meantime. */
const MAX_ROUNDS = 6;

export interface Applicant extends Pick<PlanInput, "discountBps" | "hasAnswered"> {
  id: string;
  request: ModelRequest;
  payer: Payer;
  /** Replaces what the plan would reserve, for work that is free. */
  terms?: Pick<Plan, "stake" | "lesser" | "holdLifetimeMs" | "expectedTokens">;
}

type Outcome = { kind: "planned"; plan: Plan } | { kind: "stale"; settingsVersion: number };

/** Plans a call under its account's settings, and opens its hold. Gives the plan that was admitted. */
export async function planAndAdmit(ctx: Context, applicant: Applicant): Promise<Plan> {
  const { accountId } = applicant.payer;
  let settings = cachedSettings(accountId);
  for (let round = 0; round < MAX_ROUNDS; round++) {
    const outcome = await applyUnder(ctx, applicant, settings);
    if (outcome.kind === "planned") return outcome.plan;
    settings = await settingsAsOf(ctx, accountId, outcome.settingsVersion);
  }
  const message = "The account's settings kept changing while the call was being planned. Send it again.";
  return fail("account_unavailable", message, { retryAfter: "1" });
}

async function applyUnder(ctx: Context, applicant: Applicant, settings: AccountSettings): Promise<Outcome> {
  const { id, request, payer, terms, discountBps, hasAnswered } = applicant;
  const { accountId, callerId } = payer;
  const [known, board] = await Promise.all([catalogue.get(ctx), health.get(ctx)]);
  const now = Date.now();
  const line = payer.line();
  let plan: Plan;
  try {
    const planned = planCall(request, {
      catalogue: catalogueFor(known, accountId),
      ownKeys: ownKeysOf(settings.ownKeys, callerId),
      standing: (offer) => board.standing(offer, callerId, now),
      callerId,
      random: id,
      discountBps,
      hasAnswered,
    });
    plan = { ...planned, ...terms };
  } catch (error) {
    // Without a plan there is no ADMIT, and newer settings might have given one.
    const settingsVersion = await payer.settingsVersion();
    if (settingsVersion > settings.version || payer.line() !== line)
      return { kind: "stale", settingsVersion };
    throw error;
  }

  const admission = await payer.admit({
    id,
    settingsVersion: settings.version,
    line,
    models: plan.offers.map(({ model }) => model),
    stake: plan.stake,
    lesserStake: plan.lesser?.stake ?? null,
    tokens: plan.expectedTokens,
    lifetimeMs: plan.holdLifetimeMs,
  });
  const least = plan.lesser ?? plan;
  switch (admission.kind) {
    case "stale":
      return admission;
    case "held":
      return { kind: "planned", plan };
    case "held_lesser":
      return { kind: "planned", plan: least };
    case "over_cap": {
      if (payer.line() !== line) return { kind: "stale", settingsVersion: settings.version };
      const { cap, caps } = admission;
      throw new WaybillError(overCap(cap, least.stake, fittingOutput(request, least, caps)));
    }
  }
}
