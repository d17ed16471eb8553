import { overCap } from "../../core/account/caps.ts";
import type { AccountSettings } from "../../core/account/settings.ts";
import type { Particulars } from "../../core/agents/calls.ts";
import { ownKeysOf } from "../../core/byok/offers.ts";
import type { ModelRequest } from "../../core/calls/request.ts";
import { catalogueFor } from "../../core/catalogue/catalogue.ts";
import { fail, WaybillError } from "../../core/errors.ts";
import type { Approach } from "../../core/lanes/lanes.ts";
import { onLane } from "../../core/lanes/request.ts";
import { fittingOutput, type Plan, type PlanInput, planCall } from "../../core/routing/plan.ts";
import { shapeRequest } from "../../core/shaping/shape.ts";
import type { Tracing } from "../../core/tracing/destination.ts";
import { cachedSettings, settingsAsOf } from "../accounts/settings.ts";
import { particularsOf, pleaFor, type Waiting } from "../agents/plea.ts";
import { catalogue } from "../catalogue/catalogue.ts";
import type { Context } from "../context.ts";
import { health } from "../routing/health.ts";
import type { Payer } from "./payer.ts";
import type { Lookup } from "./upstream.ts";

/** One to learn of a change and one to use it. More are for changes made in the meantime. */
const MAX_ROUNDS = 6;

interface Applicant extends Pick<PlanInput, "discountBps"> {
  id: string;
  /** As its caller wrote it. */
  request: ModelRequest;
  payer: Payer;
  approach: Approach;
  startedAt: number;
  waiting?: Waiting;
  lookUp?(request: ModelRequest): Promise<Lookup> | null;
  onShaped?(request: ModelRequest): void;
  onPlanned?(planned: Admitted): void;
  /** Replaces what the plan would reserve, for work that is free and writes nothing. */
  terms?: Pick<Plan, "stake" | "lesser" | "holdLifetimeMs" | "expectedTokens">;
}

/** All of this follows from settings that ADMIT has confirmed. */
export interface Admitted {
  /** With its aliases, defaults and guardrails applied, and on its lane. Nothing else may be sent on. */
  request: ModelRequest;
  plan: Plan;
  lookup: Lookup | null | undefined;
  tracing: Tracing | undefined;
}

type Outcome = { kind: "admitted"; admitted: Admitted } | { kind: "stale"; settingsVersion: number };

/** Shapes and plans a call under its account's settings, and opens its hold. */
export async function planAndAdmit(ctx: Context, applicant: Applicant): Promise<Admitted> {
  const { payer, approach, startedAt } = applicant;
  const onItsLane = { ...applicant, request: onLane(applicant.request, approach, payer, startedAt) };
  let settings = cachedSettings(payer.accountId);
  for (let round = 0; round < MAX_ROUNDS; round++) {
    const outcome = await applyUnder(ctx, onItsLane, settings);
    if (outcome.kind === "admitted") return outcome.admitted;
    settings = await settingsAsOf(ctx, payer.accountId, outcome.settingsVersion);
  }
  const message = "The account's settings kept changing while the call was being planned. Send it again.";
  return fail("account_unavailable", message, { retryAfter: "1" });
}

async function propose(ctx: Context, applicant: Applicant, settings: AccountSettings, line: string) {
  const { id, payer, approach, startedAt, terms, discountBps } = applicant;
  const { accountId, callerId } = payer;
  const ownKeys = ownKeysOf(settings.ownKeys, payer.parent?.() ?? callerId);
  const shaped = shapeRequest(applicant.request, settings, line);
  // A saved floor may have raised its lane.
  const request = shaped.shaping ? onLane(shaped, approach, payer, startedAt) : shaped;
  applicant.onShaped?.(request);
  const [lookup, known, board] = await Promise.all([
    request.lane ? null : applicant.lookUp?.(request),
    request.lane ? catalogue.recent(ctx) : catalogue.get(ctx),
    health.get(ctx),
  ]);
  const now = Date.now();
  const plan = planCall(request, {
    catalogue: catalogueFor(known, accountId),
    ownKeys,
    standing: (offer) => board.standing(offer, callerId, now),
    callerId,
    random: id,
    discountBps,
    hasAnswered: lookup?.hasAnswered,
  });
  return { request, plan: { ...plan, ...terms }, lookup, tracing: settings.keys[line]?.tracing };
}

async function applyUnder(ctx: Context, applicant: Applicant, settings: AccountSettings): Promise<Outcome> {
  const { id, payer, waiting, terms } = applicant;
  const line = payer.line();
  let admitted: Admitted;
  try {
    admitted = await propose(ctx, applicant, settings, line);
  } catch (error) {
    // Without a plan there is no ADMIT, and newer settings might have given one.
    const settingsVersion = await payer.settingsVersion();
    if (settingsVersion > settings.version || payer.line() !== line)
      return { kind: "stale", settingsVersion };
    throw error;
  }

  applicant.onPlanned?.(admitted);
  const { request, plan } = admitted;
  const apply = (plea: Particulars["plea"]) =>
    payer.admit({
      id,
      settingsVersion: settings.version,
      line,
      models: plan.offers.map(({ model }) => model),
      stake: plan.stake,
      lesserStake: plan.lesser?.stake ?? null,
      tokens: plan.expectedTokens,
      lifetimeMs: plan.holdLifetimeMs,
      particulars: { ...particularsOf(request, plan), ...(terms && { outputTokens: 0 }), plea },
    });
  const plead = async () => apply(waiting && (await pleaFor(ctx, request, plan, waiting)));
  const first = await (waiting?.approvalId ? plead() : apply(waiting && "on_request"));
  const admission = first.kind === "plea_wanted" ? await plead() : first;
  const least = plan.lesser ?? plan;
  switch (admission.kind) {
    case "stale":
      return admission;
    case "held":
      return { kind: "admitted", admitted };
    case "held_lesser":
      return { kind: "admitted", admitted: { ...admitted, plan: least } };
    case "plea_wanted":
      throw new RangeError("a plea was made and asked for again");
    case "ruled_out":
      throw new WaybillError(admission.problem);
    case "over_cap": {
      if (payer.line() !== line) return { kind: "stale", settingsVersion: settings.version };
      const { cap, caps } = admission;
      throw new WaybillError(overCap(cap, least.stake, fittingOutput(request, least, caps)));
    }
  }
}
