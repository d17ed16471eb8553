import type { Change, Entry } from "../account/journal.ts";
import { isAboutAgents } from "../agents/apply.ts";
import { tellOfAgents } from "../agents/audit.ts";
import type { AgentChange } from "../agents/changes.ts";
import type { KeyEdit, KeySettings } from "../keys/settings.ts";
import type { TeamEdit } from "../teams/team.ts";
import type { AuditEvent, Details } from "./events.ts";

/** The API's names for a key's settings. */
const KEY_FIELDS: Record<keyof KeyEdit, string> = {
  name: "name",
  scope: "scope",
  role: "role",
  limitPico: "limit",
  limitReset: "limit_reset",
  includeByokInLimit: "include_byok_in_limit",
  creatorUserId: "creator_user_id",
  externalUser: "external_user",
  rpm: "rpm",
  tpm: "tpm",
  allowedModels: "allowed_models",
  allowedIps: "allowed_ips",
  project: "project",
  topUp: "topup",
  expiresAt: "expires_at",
  disabled: "disabled",
};

const TEAM_FIELDS: Record<keyof TeamEdit, string> = {
  name: "name",
  budgetPico: "budget",
  budgetReset: "budget_reset",
};

type Audited = Extract<Exclude<Change, AgentChange>, { actor: string }>;
type Told = Pick<AuditEvent, "action" | "subject" | "details">;

/** The audit event of a journal entry. Calls have none: their record is the ledger. */
export function auditEventOf({ seq, at, change }: Entry): AuditEvent | null {
  if (!("actor" in change)) return null;
  const told = isAboutAgents(change)
    ? tellOfAgents(change)
    : { teamId: teamOf(change), ...tell(change, seq) };
  return { at, actor: change.actor, journalSeq: seq, ...told };
}

function teamOf(change: Audited): string | null {
  if ("key" in change) return change.key.teamId;
  if ("member" in change) return change.member.teamId;
  if ("invite" in change) return change.invite.teamId;
  return "team" in change ? change.team.id : null;
}

function tell(change: Audited, seq: number): Told {
  switch (change.type) {
    case "balance_moved": {
      const { kind, amountPico } = change.movement;
      const action = kind === "credit" ? "balance.credited" : "balance.adjusted";
      return { action, subject: `ledger:${seq}`, details: { amount_pico: String(amountPico) } };
    }
    case "key_saved": {
      const { key, edited } = change;
      if (key.browser && !edited) return aboutSignIn("member.signed_in", key);
      const changed = edited && { changed: edited.map((name) => KEY_FIELDS[name]) };
      return {
        action: edited ? "key.edited" : "key.created",
        subject: key.hash,
        details: { ...keyDetails(key), ...changed },
      };
    }
    case "key_deleted":
      if (change.key.browser) return aboutSignIn("member.signed_out", change.key);
      return { action: "key.deleted", subject: change.key.hash, details: {} };
    case "key_rotated": {
      const details = { replaced_by: change.key.hash, expires_at: change.replaced[0]?.expiresAt ?? null };
      return { action: "key.rotated", subject: change.from, details };
    }
    case "key_topped_up": {
      const details = { amount_pico: String(change.amountPico), limit_pico: String(change.key.limitPico) };
      return { action: "key.topped_up", subject: change.key.hash, details };
    }
    case "top_up_skipped":
      return { action: "key.top_up_skipped", subject: change.key.hash, details: { reason: change.reason } };
    case "team_saved": {
      const { team, edited } = change;
      const budget = { budget_pico: team.budgetPico?.toString() ?? null, budget_reset: team.budgetReset };
      const changed = edited && { changed: edited.map((name) => TEAM_FIELDS[name]) };
      return {
        action: edited ? "team.edited" : "team.created",
        subject: team.id,
        details: { ...budget, ...changed },
      };
    }
    case "team_deleted":
      return { action: "team.deleted", subject: change.team.id, details: {} };
    case "member_saved": {
      const { member, edited } = change;
      const details = { team_id: member.teamId, role: member.role, ...(edited && { changed: edited }) };
      return { action: edited ? "member.edited" : "member.joined", subject: member.id, details };
    }
    case "member_removed":
      return {
        action: "member.removed",
        subject: change.member.id,
        details: { team_id: change.member.teamId },
      };
    case "invite_saved":
    case "invite_withdrawn": {
      const { id, teamId, role, expiresAt } = change.invite;
      const action = change.type === "invite_saved" ? "invite.created" : "invite.withdrawn";
      return { action, subject: id, details: { team_id: teamId, role, expires_at: expiresAt } };
    }
    case "project_saved": {
      const details = { budget_pico: change.budgetPico?.toString() ?? null };
      return { action: "project.budget_set", subject: change.name, details };
    }
  }
}

function keyDetails(key: KeySettings): Details {
  const { scope, disabled, limitPico, limitReset, rpm, tpm, expiresAt, teamId, role, memberId } = key;
  return {
    scope,
    disabled,
    limit_pico: limitPico?.toString() ?? null,
    limit_reset: limitReset,
    rpm,
    tpm,
    expires_at: expiresAt,
    ...(teamId && { team_id: teamId, role, member_id: memberId }),
  };
}

/** The key's hash is what the member's calls from that browser go by. A wallet's sign-in has its address for a name. */
function aboutSignIn(action: AuditEvent["action"], { hash, memberId, name, browser }: KeySettings): Told {
  return { action, subject: memberId ?? name, details: { key_hash: hash, browser } };
}
