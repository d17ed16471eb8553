import type { Pico } from "../money/pico.ts";
import { isoTime } from "../time.ts";
import { judgeAction } from "./action-rules.ts";
import { judgeCall } from "./call-rules.ts";
import { nextWorkTime } from "./hours.ts";
import type { Intent } from "./intent.ts";
import { type Reason, type Verdict, when } from "./reasons.ts";
import type { Rulebook } from "./rulebook.ts";
import type { Tally } from "./tally.ts";
import { countIn, WINDOWS } from "./windows.ts";

export interface Situation {
  tally: Tally;
  /** The worst cases of the agent's calls in progress. */
  heldPico: Pico;
}

export interface Findings {
  deny: Reason[];
  ask: Reason[];
}

/** What a rulebook says to an intent. It is the same for a call, a dry run and a replay. */
export function evaluate(rulebook: Rulebook, situation: Situation, intent: Intent, now: number): Verdict {
  const found =
    intent.kind === "call"
      ? judgeCall(rulebook, situation, intent, now)
      : judgeAction(rulebook, situation.tally, intent, now);
  const hours = judgeHours(rulebook, now);
  const [deny, ask] = [
    [...found.deny, ...hours.deny],
    [...found.ask, ...hours.ask],
  ];
  if (deny.length > 0)
    return { decision: "deny", reasons: [...deny, ...tooManyDenials(rulebook, situation.tally, now)] };
  return { decision: ask.length > 0 ? "ask" : "allow", reasons: ask };
}

function judgeHours({ work_hours: hours }: Rulebook, now: number): Findings {
  const opensAt = hours ? nextWorkTime(hours, now) : now;
  const reasons = when(
    opensAt > now,
    "outside_work_hours",
    () => `It is outside the working hours in ${hours?.time_zone}, which next begin at ${isoTime(opensAt)}.`,
  );
  return hours?.outside === "ask" ? { deny: [], ask: reasons } : { deny: reasons, ask: [] };
}

function tooManyDenials({ breakers }: Rulebook, { denials }: Tally, now: number): Reason[] {
  const most = breakers?.denials_per_10_minutes ?? Infinity;
  return when(
    countIn(denials, WINDOWS.tenMinutes, now) >= most,
    "breaker:denials_per_10_minutes",
    () => `That is more than ${most} denials in ten minutes.`,
  );
}
