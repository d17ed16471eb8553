import type { Entry } from "../account/journal.ts";
import { formatUsd } from "../money/pico.ts";
import { type Draft, draft } from "../notices/notice.ts";
import { isoTime } from "../time.ts";
import type { Approval } from "./approval.ts";
import { amountOf } from "./intent.ts";

export function agentNotices({ seq, at, change }: Entry): Draft[] {
  const about = (teamId: string | null) => ({ cause: [seq], at, teamId });
  switch (change.type) {
    case "approval_requested":
      return [draft("approval_requested", about(change.approval.teamId), asked(change.approval))];
    case "approval_reminded":
      return [draft("approval_reminder", about(change.approval.teamId), asked(change.approval))];
    case "approval_decided": {
      const { id, keyHash, teamId, status } = change.approval;
      const decided = { status: status === "denied" ? status : "approved", actor: change.actor } as const;
      return [draft("approval_decided", about(teamId), { approval_id: id, key_hash: keyHash, ...decided })];
    }
    case "agent_stopped": {
      const { keyHash, teamId, stop } = change.agent;
      const data = {
        cause: stop?.cause ?? "owner",
        actor: change.actor,
        until: isoTime(stop?.until ?? null),
      };
      return [draft("agent_stopped", about(teamId), { key_hash: keyHash, ...data })];
    }
    case "agent_fell_quiet": {
      const { keyHash, teamId, activeAt } = change;
      return [draft("agent_quiet", about(teamId), { key_hash: keyHash, active_at: isoTime(activeAt) })];
    }
    default:
      return [];
  }
}

function asked({ id, keyHash, intent, reasons, expiresAt }: Approval) {
  return {
    approval_id: id,
    key_hash: keyHash,
    models: intent.kind === "call" ? intent.models : [],
    action: intent.kind === "action" ? intent.name : null,
    max_usd: formatUsd(amountOf(intent)),
    reasons,
    expires_at: isoTime(expiresAt),
  };
}
