import { formatUsd, maxPico } from "../money/pico.ts";
import { picoOf } from "./caps.ts";
import type { Findings } from "./evaluate.ts";
import type { ActionIntent } from "./intent.ts";
import { bars, matchesAny } from "./patterns.ts";
import { when } from "./reasons.ts";
import type { Rulebook } from "./rulebook.ts";
import type { Tally } from "./tally.ts";
import { countIn, sumIn, WINDOWS } from "./windows.ts";

const dollars = (usd = 0) => `$${formatUsd(picoOf(usd))}`;

export function judgeAction(
  { actions = {} }: Rulebook,
  tally: Tally,
  intent: ActionIntent,
  now: number,
): Findings {
  const { name, target, amountPico } = intent;
  const { targets = {}, ask = [], per_action_usd, per_day_usd, per_hour = Infinity, ask_above_usd } = actions;
  const isAbove = (usd: number | undefined, pico = amountPico) => usd !== undefined && pico > picoOf(usd);
  const dayPico = sumIn(tally.actionsDay, WINDOWS.day, now);
  const isFor = `This action is for $${formatUsd(amountPico)}`;
  return {
    deny: [
      ...when(
        bars(actions, name),
        "action_not_allowed",
        () => `The rulebook does not allow the action ${name}.`,
      ),
      // Leaving the target out must not get round a list of the only ones.
      ...when(
        target === null ? targets.allow !== undefined : bars(targets, target),
        "target_not_allowed",
        () =>
          target === null
            ? "The rulebook allows only certain targets. Name the target."
            : `The rulebook does not allow the target ${target}.`,
      ),
      ...when(
        isAbove(per_action_usd),
        "action_over_cap",
        () => `${isFor}, and the cap for one is ${dollars(per_action_usd)}.`,
      ),
      ...when(isAbove(per_day_usd, dayPico + amountPico), "actions_day_over_cap", () => {
        const leftPico = maxPico(picoOf(per_day_usd ?? 0) - dayPico, 0n);
        return `${isFor}, and the cap of ${dollars(per_day_usd)} in any day has $${formatUsd(leftPico)} left.`;
      }),
      ...when(
        countIn(tally.actionsHour, WINDOWS.hour, now) >= per_hour,
        "actions_hour_over_cap",
        () => `The rulebook allows ${per_hour} actions in any hour. Wait for earlier ones to leave it.`,
      ),
    ],
    ask: [
      ...when(
        matchesAny(ask, name),
        "action_needs_approval",
        () => `The action ${name} always needs an approval.`,
      ),
      ...when(
        isAbove(ask_above_usd),
        "above_approval_amount",
        () => `${isFor}, and one above ${dollars(ask_above_usd)} needs an approval.`,
      ),
    ],
  };
}
