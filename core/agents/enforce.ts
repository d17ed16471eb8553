import type { Book, KeyState } from "../account/book.ts";
import type { Change } from "../account/journal.ts";
import { lineOf } from "../keys/settings.ts";
import { heldBy, RULEBOOK, type Stop } from "./agent.ts";
import { type Case, type Enforcement, problemOf, type Ruled, rulingOf } from "./case.ts";
import { MAX_RECORDED_DENIALS } from "./limits.ts";
import { isBreaker, type ReasonCode } from "./reasons.ts";
import type { Rulebook } from "./rulebook.ts";
import { seekApproval } from "./seek-approval.ts";
import { countIn, WINDOWS } from "./windows.ts";

export function findRuled(book: Book, key: KeyState): Ruled | null {
  const line = lineOf(key.settings);
  const agent = book.agents.get(line);
  const tally = book.tallies.get(line);
  if (!agent?.rules || !tally) return null;
  return { agent, rules: agent.rules, tally, heldPico: heldBy(key), keyHash: key.settings.hash };
}

/** Carries out a verdict. An approval is looked at only if the rulebook asks for one, so it never lifts a denial. */
export function enforce(book: Book, ruled: Ruled, matter: Case, now: number): Enforcement {
  const { verdict } = matter;
  if (verdict.decision === "allow")
    return { kind: "allowed", ruling: rulingOf(ruled, matter, verdict), ceilingPico: null, changes: [] };
  if (verdict.decision === "deny") return deny(ruled, matter, now);
  return seekApproval(book, ruled, matter, now);
}

/** Why a denial for these reasons also stops the agent, if it does. */
export function stopCause({ on_breach }: Rulebook, codes: ReasonCode[]): Stop["cause"] | undefined {
  return codes.find(isBreaker) ?? (on_breach === "kill" ? "breach" : undefined);
}

function deny(ruled: Ruled, matter: Case, now: number): Enforcement {
  const { agent, rules, tally } = ruled;
  const { reasons } = matter.verdict;
  const codes = reasons.map(({ code }) => code);
  const cause = stopCause(rules.rulebook, codes);
  const problem = problemOf("agent_policy_denied", reasons, cause && "The agent has been stopped.");
  const denial: Change = {
    type: "agent_ruled",
    ruling: rulingOf(ruled, matter, matter.verdict),
    isBreach: true,
  };
  if (!cause) {
    const isFlood = countIn(tally.denials, WINDOWS.tenMinutes, now) >= MAX_RECORDED_DENIALS;
    return { kind: "refused", decision: "deny", problem, changes: isFlood ? [] : [denial] };
  }
  const stopped = { ...agent, stop: { at: now, until: null, cause, reason: null } };
  const changes: Change[] = [denial, { type: "agent_stopped", agent: stopped, actor: RULEBOOK }];
  return { kind: "refused", decision: "deny", problem, changes };
}
