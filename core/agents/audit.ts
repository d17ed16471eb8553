import type { AuditEvent } from "../audit/events.ts";
import type { AgentChange } from "./changes.ts";
import { amountOf } from "./intent.ts";

type Told = Pick<AuditEvent, "action" | "subject" | "details" | "teamId">;

export function tellOfAgents(change: Extract<AgentChange, { actor: string }>): Told {
  if ("playbook" in change) {
    const { id: subject, teamId, version, rules } = change.playbook;
    const action = change.type === "playbook_saved" ? "playbook.saved" : "playbook.deleted";
    return { action, subject, teamId, details: { version, sha256: rules.sha256 } };
  }
  if ("approval" in change) {
    const { id: subject, teamId, keyHash, status, intent } = change.approval;
    const details = { key_hash: keyHash, max_pico: String(amountOf(intent)) };
    return {
      action: status === "denied" ? "approval.denied" : "approval.approved",
      subject,
      teamId,
      details,
    };
  }
  const { keyHash: subject, teamId, rules, playbookId, stop, approvers } = change.agent;
  const about = { subject, teamId };
  switch (change.type) {
    case "agent_rules_saved": {
      const details = { sha256: rules?.sha256 ?? null, source: change.source, playbook_id: playbookId };
      return { ...about, action: "agent.rulebook_saved", details };
    }
    case "agent_rules_removed":
      return { ...about, action: "agent.rulebook_removed", details: {} };
    case "agent_edited":
      return { ...about, action: "agent.edited", details: { changed: change.edited, approvers } };
    case "agent_stopped":
      return {
        ...about,
        action: "agent.stopped",
        details: { cause: stop?.cause ?? null, until: stop?.until ?? null },
      };
    case "agent_resumed":
      return { ...about, action: "agent.resumed", details: {} };
  }
}
