import { checkAccess } from "../account/access.ts";
import type { Book } from "../account/book.ts";
import { type Decision, decided, refused } from "../account/journal.ts";
import { lineOf } from "../keys/settings.ts";
import type { Pico } from "../money/pico.ts";
import { stopOf, whyStopped } from "./agent.ts";
import type { Plea } from "./case.ts";
import { enforce, findRuled } from "./enforce.ts";
import { evaluate } from "./evaluate.ts";
import type { ActionIntent } from "./intent.ts";
import { MAX_ACTIONS_AN_HOUR, MAX_REPORTABLE_ACTIONS } from "./limits.ts";
import type { Reason, Verdict } from "./reasons.ts";
import type { Outcome } from "./tally.ts";
import { countIn, WINDOWS } from "./windows.ts";

interface Question {
  id: string;
  keyHash: string;
  intent: ActionIntent;
  plea: Omit<Plea, "widest">;
}

export interface Guarded extends Verdict {
  approvalId: string | null;
  /** Of the rulebook that decided. */
  sha256: string | null;
}

/** A key that was taken for an agent's by mistake must not be told that all is well. */
export const NO_RULEBOOK: Reason = {
  code: "no_rulebook",
  message:
    "This key has no rulebook, so no action is allowed. Its owner can give it one, which may be empty: {}.",
};

/** Decides on an action that an agent means to take elsewhere. One that is allowed counts at once. */
export function guardAction(
  book: Book,
  { id, keyHash, intent, plea }: Question,
  now: number,
): Decision<Guarded> {
  const access = checkAccess(book, { keyHash }, "act", now);
  if (access.kind === "refused") return access;
  const ruled = findRuled(book, access.key);
  const sha256 = ruled?.rules.sha256 ?? null;
  const stop = stopOf(book.agents.get(lineOf(access.key.settings)), now);
  if (stop || !ruled)
    return decided({
      decision: "deny",
      reasons: [stop ? whyStopped(stop) : NO_RULEBOOK],
      approvalId: null,
      sha256,
    });

  const allowed: Guarded = { decision: "allow", reasons: [], approvalId: null, sha256 };
  if (ruled.tally.actions.some((action) => action.id === id)) return decided(allowed);
  if (countIn(ruled.tally.actionsHour, WINDOWS.hour, now) >= MAX_ACTIONS_AN_HOUR)
    return refused("rate_limited", `An agent can be allowed ${MAX_ACTIONS_AN_HOUR} actions an hour.`, {
      retryAfter: "60",
    });

  const verdict = evaluate(ruled.rules.rulebook, ruled, intent, now);
  const enforced = enforce(book, ruled, { id, intent, verdict, plea: { ...plea, widest: intent } }, now);
  if (enforced.kind === "allowed") {
    const { ruling, changes } = enforced;
    const value = { ...allowed, approvalId: ruling.approvalId ?? null };
    return decided(value, ...changes, { type: "agent_ruled", ruling, isBreach: false });
  }
  const { reasons = [], approval_id: approvalId = null } = enforced.problem.ruling ?? {};
  return decided({ decision: enforced.decision, reasons, approvalId, sha256 }, ...enforced.changes);
}

interface Report {
  id: string;
  keyHash: string;
  status: Outcome["status"];
  /** Absent for what was asked for. */
  amountPico?: Pico;
}

/** Gives whether more was moved than was allowed. A stopped agent can still say what it had done. */
export function reportOutcome(
  book: Book,
  { id, keyHash, status, amountPico }: Report,
  now: number,
): Decision<boolean> {
  const access = checkAccess(book, { keyHash }, "act", now);
  if (access.kind === "refused") return access;
  const line = lineOf(access.key.settings);
  const action = book.tallies.get(line)?.actions.find((one) => one.id === id && one.keyHash === keyHash);
  if (!action) {
    const message = `This key was allowed no such action, among the last ${MAX_REPORTABLE_ACTIONS} of its agent.`;
    return refused("not_found", message);
  }
  const outcome = { status, amountPico: status === "executed" ? (amountPico ?? action.amountPico) : 0n };
  const isOver = outcome.amountPico > action.amountPico;
  if (!action.outcome)
    return decided(isOver, { type: "action_reported", line, keyHash, decisionId: id, outcome, isOver });
  const isRepeat =
    action.outcome.status === outcome.status && action.outcome.amountPico === outcome.amountPico;
  return isRepeat
    ? decided(isOver)
    : refused("conflict", "Another outcome has been reported for this action.");
}
