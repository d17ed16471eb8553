import type { Change } from "../account/journal.ts";
import type { Problem } from "../errors.ts";
import type { Pico } from "../money/pico.ts";
import type { Agent } from "./agent.ts";
import type { Ruling } from "./changes.ts";
import type { Situation } from "./evaluate.ts";
import type { Intent } from "./intent.ts";
import { MAX_RECORDED_TOOLS } from "./limits.ts";
import type { Reason, Verdict } from "./reasons.ts";
import type { Rules } from "./rulebook.ts";

// What is put to a rulebook, and how the outcome is told and recorded.

/** A key that has a rulebook, as it stands. */
export interface Ruled extends Situation {
  agent: Agent;
  rules: Rules;
  keyHash: string;
}

/** What an approval would be bound to. */
export interface Plea {
  /** The id that a new approval would get. */
  newId: string;
  digest: string;
  /** The most that the same request could come to on another try. */
  widest: Intent;
  /** The approval that the agent has brought. */
  approvalId: string | null;
}

export interface Case {
  id: string;
  intent: Intent;
  verdict: Verdict;
  /** Null for work that cannot be sent again. */
  plea: Plea | null;
}

export type Enforcement =
  /** `changes` use up its approval, if it has one. The ruling is the caller's to record with them. */
  | { kind: "allowed"; ruling: Ruling; ceilingPico: Pico | null; changes: Change[] }
  | { kind: "refused"; decision: "deny" | "ask"; problem: Problem; changes: Change[] };

export function problemOf(
  type: Problem["type"],
  reasons: Reason[],
  more?: string,
  approvalId?: string,
): Problem {
  return {
    type,
    message: [...reasons.map(({ message }) => message), ...(more ? [more] : [])].join(" "),
    ruling: { reasons, approval_id: approvalId },
    // Not every dialect's error has a place for it.
    ...(approvalId && { headers: { "x-agent-approval-id": approvalId } }),
  };
}

export function rulingOf(
  { agent, rules, keyHash }: Ruled,
  matter: Case,
  verdict: Verdict,
  approvalId?: string,
): Ruling {
  const { decision, reasons } = verdict;
  const intent = recorded(matter.intent, rules.rulebook.tools !== undefined);
  return {
    id: matter.id,
    line: agent.line,
    keyHash,
    sha256: rules.sha256,
    intent,
    decision,
    reasons: reasons.map(({ code }) => code),
    approvalId,
  };
}

/** A tool's name is the caller's text, so it is kept only where a rule or an approver needs it. */
export function recorded(intent: Intent, needsTools: boolean): Intent {
  if (intent.kind === "action") return intent;
  return { ...intent, tools: needsTools ? (intent.tools?.slice(0, MAX_RECORDED_TOOLS) ?? null) : null };
}
