import type { Change, Entry } from "../account/journal.ts";
import { RULEBOOK } from "../agents/agent.ts";
import { isAboutAgents } from "../agents/apply.ts";
import { tellOfAgents } from "../agents/audit.ts";
import type { AgentChange, Ruling } from "../agents/changes.ts";
import { amountOf } from "../agents/intent.ts";
import { AGENT_CHAIN_PREFIX, type AuditEvent } from "../audit/events.ts";
import { lineOf } from "../keys/settings.ts";
import { DAY_MS } from "../time.ts";
import { rulingAction, rulingDetails } from "./rulings.ts";

export const RECORD_MS = 90 * DAY_MS;

export const AGENT_ACTIONS = [
  "call.allowed",
  "call.denied",
  "call.asked",
  "action.allowed",
  "action.denied",
  "action.asked",
  "action.reported",
  "approval.requested",
  "approval.approved",
  "approval.denied",
  "approval.used",
  "agent.rulebook_saved",
  "agent.rulebook_removed",
  "agent.edited",
  "agent.stopped",
  "agent.resumed",
  "agent.fell_quiet",
  "session.opened",
  "session.closed",
] as const;
export type AgentAction = (typeof AGENT_ACTIONS)[number];

/** An entry of an agent's chain, which has the form of an audit chain. docs/agent-record.md lists the details. */
interface AgentEvent extends Omit<AuditEvent, "action" | "teamId"> {
  line: string;
  action: AgentAction;
}

type Told = Omit<AgentEvent, "at" | "journalSeq">;

export function chainOf(line: string): string {
  return AGENT_CHAIN_PREFIX + line;
}

export function agentEventOf({ seq, at, change }: Entry): AgentEvent | null {
  const told = tell(change);
  return told && { at, journalSeq: seq, ...told };
}

function tell(change: Change): Told | null {
  if (change.type === "hold_opened") return change.ruling ? tellRuling(change.ruling) : null;
  if (change.type === "session_opened" || change.type === "session_closed") {
    const { hash: subject, parent, limitPico, expiresAt } = change.key;
    // The journal does not say who closed it, so both are in the name of the key that it belongs to.
    const about = { line: lineOf(change.key), actor: parent ?? subject, subject };
    if (change.type === "session_closed") return { ...about, action: "session.closed", details: {} };
    const details = { budget_pico: limitPico?.toString() ?? null, expires_at: expiresAt };
    return { ...about, action: "session.opened", details };
  }
  return isAboutAgents(change) ? tellOfAgent(change) : null;
}

function tellRuling(ruling: Ruling): Told {
  const { line, keyHash: actor, id: subject } = ruling;
  return { line, actor, subject, action: rulingAction(ruling), details: rulingDetails(ruling) };
}

function tellOfAgent(change: AgentChange): Told | null {
  switch (change.type) {
    case "agent_ruled":
      return tellRuling(change.ruling);
    case "action_reported": {
      const { line, keyHash: actor, decisionId: subject, outcome, isOver } = change;
      const details = {
        status: outcome.status,
        amount_pico: String(outcome.amountPico),
        over_allowed: isOver,
      };
      return { line, actor, subject, action: "action.reported", details };
    }
    case "approval_requested":
    case "approval_used": {
      const { line, keyHash: actor, id: subject, intent, expiresAt } = change.approval;
      const details = { max_pico: String(amountOf(intent)), expires_at: expiresAt };
      const action = change.type === "approval_used" ? "approval.used" : "approval.requested";
      return { line, actor, subject, action, details };
    }
    case "agent_fell_quiet": {
      const { line, keyHash: subject, activeAt } = change;
      return { line, actor: RULEBOOK, subject, action: "agent.fell_quiet", details: { active_at: activeAt } };
    }
    case "approval_decided":
    case "agent_rules_saved":
    case "agent_rules_removed":
    case "agent_edited":
    case "agent_stopped":
    case "agent_resumed": {
      // As the account's audit chain has them, which leaves out the owner's words.
      const { action, subject, details } = tellOfAgents(change);
      const { line } = "agent" in change ? change.agent : change.approval;
      return { line, actor: change.actor, subject, action: action as AgentAction, details };
    }
    default:
      return null;
  }
}
