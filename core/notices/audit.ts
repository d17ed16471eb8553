import { RULEBOOK } from "../agents/agent.ts";
import type { AuditEvent } from "../audit/events.ts";
import { formatUsd } from "../money/pico.ts";
import { type Draft, draft } from "./notice.ts";

/** By prefix, so that a new action on any of these is a security change from its first day. */
const SECURITY = /^(key|agent|playbook|team|member|invite|byok|webhook|telegram|notices|wallet|withdrawal)\./;

export function noticeOfAudit(event: AuditEvent): Draft | null {
  const { at, action, actor, subject, details, journalSeq, teamId = null } = event;
  const about = { cause: journalSeq ? [journalSeq] : [action, subject, at], at, teamId };
  const usd = (pico: unknown) => (/^\d+$/.test(String(pico)) ? formatUsd(BigInt(String(pico))) : null);
  if (action === "key.topped_up" || action === "key.top_up_skipped") {
    return draft("top_up", about, {
      key_hash: subject,
      amount_usd: usd(details.amount_pico),
      limit_usd: usd(details.limit_pico),
      skipped: typeof details.reason === "string" ? details.reason : null,
    });
  }
  // A stop has a notice of its own, and the end of a timed one is no news.
  if (!SECURITY.test(action) || action === "agent.stopped" || actor === RULEBOOK) return null;
  const changed = Array.isArray(details.changed) ? details.changed : [];
  return draft("security", about, { action, actor, subject, team_id: teamId, changed });
}
