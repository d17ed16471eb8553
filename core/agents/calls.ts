import type { Application } from "../account/admit.ts";
import type { Book, Hold, KeyState } from "../account/book.ts";
import type { Stake } from "../account/caps.ts";
import type { Change } from "../account/journal.ts";
import type { Problem } from "../errors.ts";
import { lineOf } from "../keys/settings.ts";
import type { Lane } from "../lanes/lanes.ts";
import { minPico, type Pico } from "../money/pico.ts";
import { stopOf, stoppedProblem } from "./agent.ts";
import { picoOf, requestCap, rollingCaps } from "./caps.ts";
import type { Plea, Ruled } from "./case.ts";
import type { Ruling } from "./changes.ts";
import { enforce, findRuled } from "./enforce.ts";
import { evaluate } from "./evaluate.ts";
import type { CallIntent } from "./intent.ts";
import type { Verdict } from "./reasons.ts";

// What ADMIT and SETTLE ask of a rulebook.

/** What a rulebook needs of a call, besides its models and its stake. */
export interface Particulars {
  lane: Lane;
  tools: string[];
  outputTokens: number;
  /** Absent for work that cannot wait for an approval. Few calls need one, so a plea is made only when asked for. */
  plea?: Plea | "on_request";
}

type CallRuling =
  | { kind: "plea_wanted" }
  | { kind: "refused"; problem: Problem; changes: Change[] }
  | {
      kind: "allowed";
      /** The application's, without one that the rulebook does not allow. */
      stake: Stake;
      lesserStake: Stake | null;
      ruling?: Ruling;
      ceilingPico?: Pico;
      /** To make only if the hold opens. */
      changes: Change[];
    };

const RANK: Record<Verdict["decision"], number> = { deny: 0, ask: 1, allow: 2 };

export function ruleOnCall(book: Book, key: KeyState, application: Application, now: number): CallRuling {
  const { id, models, stake, lesserStake, particulars } = application;
  const ruled = findRuled(book, key);
  if (!ruled) return { kind: "allowed", stake, lesserStake, changes: [] };

  const { plea = null, ...described } = particulars;
  const judge = (taken: Stake) => {
    const costPico = taken.amountPico + taken.byokPico;
    const intent: CallIntent = { kind: "call", models: [...new Set(models)], ...described, costPico };
    return { taken, intent, verdict: evaluate(ruled.rules.rulebook, ruled, intent, now) };
  };
  const full = judge(stake);
  const lesser = lesserStake && full.verdict.decision !== "allow" ? judge(lesserStake) : null;
  const { taken, intent, verdict } =
    lesser && RANK[lesser.verdict.decision] > RANK[full.verdict.decision] ? lesser : full;
  if (plea === "on_request" && verdict.decision === "ask") return { kind: "plea_wanted" };

  const enforced = enforce(
    book,
    ruled,
    { id, intent, verdict, plea: plea === "on_request" ? null : plea },
    now,
  );
  if (enforced.kind === "refused") return enforced;
  const { ruling, changes } = enforced;
  const ceilingPico = ceilingOf(ruled, enforced.ceilingPico, now);
  return {
    kind: "allowed",
    stake: taken,
    lesserStake: taken === stake ? lesserStake : null,
    ruling,
    ceilingPico,
    changes,
  };
}

/** The most that the call may be charged, should its provider report more than its worst case. */
function ceilingOf({ rules: { rulebook }, tally }: Ruled, approvedPico: Pico | null, now: number) {
  const above = rulebook.approval?.above_usd;
  const unaskedPico = approvedPico ?? (above === undefined ? null : picoOf(above));
  const [first, ...rest] = [requestCap(rulebook, tally, now), unaskedPico].filter((pico) => pico !== null);
  return first === undefined ? undefined : minPico(first, ...rest);
}

/** How much more than its hold a call may come to under its rulebook. None if that sets no bound. */
export function roomsAbove(book: Book, key: KeyState, hold: Hold, now: number): Pico[] {
  const { ceilingPico, amountPico, byokPico = 0n } = hold;
  const ruled = findRuled(book, key);
  const rolling = ruled ? rollingCaps(ruled.rules.rulebook, ruled.tally, now) : [];
  return [
    ...(ceilingPico === undefined ? [] : [ceilingPico - amountPico - byokPico]),
    ...rolling.map(({ capPico, spentPico }) => capPico - spentPico - (ruled?.heldPico ?? 0n)),
  ];
}

/** Why a call in progress must end now, if it must. */
export function haltOf(book: Book, id: string, now: number): Problem | null {
  const hold = book.holds.get(id);
  if (hold?.isHalted)
    return { type: "agent_killed", message: "This agent has been stopped, and its key deleted." };
  const key = hold && book.keys.get(hold.successor ?? hold.keyHash);
  const stop = key && stopOf(book.agents.get(lineOf(key.settings)), now);
  return stop ? stoppedProblem(stop) : null;
}
