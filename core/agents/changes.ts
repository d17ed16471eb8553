import type { Actor } from "../account/journal.ts";
import type { Agent, Playbook } from "./agent.ts";
import type { Approval } from "./approval.ts";
import type { Intent } from "./intent.ts";
import type { ReasonCode, Verdict } from "./reasons.ts";
import type { Outcome, Spending } from "./tally.ts";

export const RULE_SOURCES = ["save", "restore", "playbook", "approve_and_allow", "duplicate"] as const;
export type RuleSource = (typeof RULE_SOURCES)[number];

/** One decision of a rulebook, as it is recorded. */
export interface Ruling {
  /** For a call, the call's id. */
  readonly id: string;
  readonly line: string;
  /** The key or the session that asked. */
  readonly keyHash: string;
  readonly sha256: string;
  readonly intent: Intent;
  readonly decision: Verdict["decision"];
  readonly reasons: ReasonCode[];
  /** The approval that it asked for, used or turned away. */
  readonly approvalId?: string;
}

/** A call that is allowed has no entry here: its ruling is a part of `hold_opened`. */
export type AgentChange =
  /** `spending` is the week so far of a key that had no rulebook. */
  | { type: "agent_rules_saved"; agent: Agent; source: RuleSource; spending?: Spending; actor: Actor }
  | { type: "agent_rules_removed"; agent: Agent; actor: Actor }
  | { type: "agent_edited"; agent: Agent; edited: string[]; actor: Actor }
  | { type: "agent_stopped"; agent: Agent; actor: Actor }
  | { type: "agent_resumed"; agent: Agent; actor: Actor }
  /** With its key. */
  | { type: "agent_deleted"; agent: Agent }
  | { type: "agent_fell_quiet"; line: string; keyHash: string; teamId: string | null; activeAt: number }
  /** A denial that is no breach, such as of an approval that has expired, counts toward no breaker. */
  | { type: "agent_ruled"; ruling: Ruling; isBreach: boolean }
  | {
      type: "action_reported";
      line: string;
      keyHash: string;
      decisionId: string;
      outcome: Outcome;
      isOver: boolean;
    }
  | { type: "approval_requested"; approval: Approval }
  | { type: "approval_reminded"; approval: Approval }
  | { type: "approval_decided"; approval: Approval; actor: Actor }
  | { type: "approval_used"; approval: Approval }
  | { type: "approval_forgotten"; approvalId: string }
  | { type: "playbook_saved"; playbook: Playbook; hasNewRules: boolean; actor: Actor }
  | { type: "playbook_deleted"; playbook: Playbook; actor: Actor };
