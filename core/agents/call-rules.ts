import { formatUsd, maxPico } from "../money/pico.ts";
import { isoTime } from "../time.ts";
import { picoOf, type RollingCap, requestCap, rollingCaps } from "./caps.ts";
import type { Findings, Situation } from "./evaluate.ts";
import type { CallIntent } from "./intent.ts";
import { MAX_JUDGED_TOOLS, MAX_NAME_CHARS } from "./limits.ts";
import { bars } from "./patterns.ts";
import { type Reason, when } from "./reasons.ts";
import type { Rulebook } from "./rulebook.ts";
import { recentModels, type Tally } from "./tally.ts";
import { countIn, fallsTo, sumIn, WINDOWS } from "./windows.ts";

const MAX_NAMED = 10;

export function judgeCall(
  rulebook: Rulebook,
  situation: Situation,
  intent: CallIntent,
  now: number,
): Findings {
  const above = rulebook.approval?.above_usd;
  return {
    deny: [
      ...barredNames(rulebook, intent),
      ...overCaps(rulebook, situation, intent, now),
      ...trippedBreakers(rulebook, situation.tally, intent, now),
    ],
    ask: when(
      above !== undefined && intent.costPico > picoOf(above),
      "above_approval_amount",
      () => `${couldCost(intent)}, and one above $${formatUsd(picoOf(above ?? 0))} needs an approval.`,
    ),
  };
}

const couldCost = ({ costPico }: CallIntent) => `This call could cost up to $${formatUsd(costPico)}`;

function listed(names: string[]): string {
  const more = names.length > MAX_NAMED ? ` and ${names.length - MAX_NAMED} more` : "";
  return names.slice(0, MAX_NAMED).join(", ") + more;
}

function barredNames({ models = {}, lanes, tools }: Rulebook, intent: CallIntent): Reason[] {
  const barredModels = intent.models.filter((model) => bars(models, model));
  const declared = (tools && intent.tools) ?? [];
  // A name that was cut short could have ended in anything.
  const barredTools = declared.filter((tool) => tool.length > MAX_NAME_CHARS || bars(tools ?? {}, tool));
  return [
    ...when(
      barredModels.length > 0,
      "model_not_allowed",
      () => `The rulebook does not allow ${listed(barredModels)}. Use another model.`,
    ),
    ...when(
      lanes !== undefined && !lanes.includes(intent.lane),
      "lane_not_allowed",
      () =>
        `The rulebook does not allow the ${intent.lane} lane. Set X-Waybill-Lane to ${lanes?.join(" or ")}.`,
    ),
    ...when(barredTools.length > 0 || declared.length > MAX_JUDGED_TOOLS, "tool_not_allowed", () =>
      barredTools.length > 0
        ? `The rulebook does not allow the tools ${listed(barredTools)}. Leave them out.`
        : `A rulebook can judge ${MAX_JUDGED_TOOLS} tools in one request. Declare fewer.`,
    ),
  ];
}

function overCaps(rulebook: Rulebook, situation: Situation, intent: CallIntent, now: number): Reason[] {
  const perRequestPico = requestCap(rulebook, situation.tally, now);
  const mostTokens = rulebook.caps?.max_output_tokens ?? Infinity;
  return [
    ...when(
      intent.outputTokens > mostTokens,
      "output_over_cap",
      () => `This call could write ${intent.outputTokens} tokens. Set max_tokens to ${mostTokens} or less.`,
    ),
    ...when(
      perRequestPico !== null && intent.costPico > perRequestPico,
      "request_over_cap",
      () =>
        `${couldCost(intent)}, and the cap for one is $${formatUsd(perRequestPico ?? 0n)}. Lower max_tokens, or shorten the prompt.`,
    ),
    ...rollingCaps(rulebook, situation.tally, now).flatMap((cap) =>
      when(cap.spentPico + situation.heldPico + intent.costPico > cap.capPico, `${cap.window}_over_cap`, () =>
        sayOver(cap, situation, intent, now),
      ),
    ),
  ];
}

function sayOver(cap: RollingCap, { tally, heldPico }: Situation, intent: CallIntent, now: number): string {
  const { window, capPico, spentPico } = cap;
  const leftPico = maxPico(capPico - spentPico - heldPico, 0n);
  const fitsAt = fallsTo(tally[window], WINDOWS[window], capPico - heldPico - intent.costPico, now);
  const remedy =
    fitsAt === null ? "Lower max_tokens." : `Lower max_tokens, or wait until ${isoTime(fitsAt)}.`;
  return `${couldCost(intent)}, and the cap of $${formatUsd(capPico)} in any ${window} has $${formatUsd(leftPico)} left after the calls in progress. ${remedy}`;
}

function trippedBreakers(
  { breakers }: Rulebook,
  tally: Tally,
  { models }: CallIntent,
  now: number,
): Reason[] {
  if (!breakers) return [];
  const { spend_per_minute_usd: spend, requests_per_minute: requests, models_per_hour: variety } = breakers;
  const others = recentModels(tally, now).filter(({ model }) => model !== models[0]);
  return [
    // By what was charged: holds are worst cases, and would trip it for money that nobody spends.
    ...when(
      spend !== undefined && sumIn(tally.minute, WINDOWS.minute, now) > picoOf(spend),
      "breaker:spend_per_minute_usd",
      () => `The agent has spent more than $${formatUsd(picoOf(spend ?? 0))} in a minute.`,
    ),
    ...when(
      countIn(tally.requests, WINDOWS.minute, now) >= (requests ?? Infinity),
      "breaker:requests_per_minute",
      () => `That is more than ${requests} calls in a minute.`,
    ),
    ...when(
      others.length >= (variety ?? Infinity),
      "breaker:models_per_hour",
      () => `That is more than ${variety} different models in an hour.`,
    ),
  ];
}
