import type { Actor } from "../account/journal.ts";

/** The chain of the changes that belong to no account. */
export const OPERATOR_CHAIN = "operator";

/** An agent's record is a chain too, in a table of its own. */
export const AGENT_CHAIN_PREFIX = "agent:";

export const isAgentChain = (chain: string) => chain.startsWith(AGENT_CHAIN_PREFIX);

export const AUDIT_ACTIONS = [
  "account.opened",
  "balance.credited",
  "balance.adjusted",
  "key.created",
  "key.edited",
  "key.deleted",
  "key.rotated",
  "key.topped_up",
  "key.top_up_skipped",
  "team.created",
  "team.edited",
  "team.deleted",
  "invite.created",
  "invite.withdrawn",
  "member.joined",
  "member.edited",
  "member.removed",
  "member.signed_in",
  "member.signed_out",
  "wallet.linked",
  "wallet.unlinked",
  "withdrawal.requested",
  "payout.cancelled",
  "treasury.rescanned",
  "project.budget_set",
  "agent.rulebook_saved",
  "agent.rulebook_removed",
  "agent.edited",
  "agent.stopped",
  "agent.resumed",
  "agent.track_record_issued",
  "agent.profile_published",
  "agent.profile_withdrawn",
  "approval.approved",
  "approval.denied",
  "playbook.saved",
  "playbook.deleted",
  "app.edited",
  "route.saved",
  "route.deleted",
  "preset.saved",
  "preset.rolled_back",
  "preset.version_deleted",
  "preset.deleted",
  "key.routing_set",
  "key.guardrails_set",
  "key.tracing_set",
  "byok.created",
  "byok.edited",
  "byok.deleted",
  "schedule.created",
  "schedule.edited",
  "schedule.paused",
  "schedule.deleted",
  "alert.created",
  "alert.edited",
  "alert.deleted",
  "webhook.created",
  "webhook.edited",
  "webhook.secret_rotated",
  "webhook.deleted",
  "telegram.linked",
  "telegram.unlinked",
  "key.given_to_telegram",
  "bot.registered",
  "notices.preferences_saved",
  "business.saved",
  "provider.saved",
  "provider.synced",
  "provider.prices_imported",
  "provider.prices_cleared",
  "provider.promoted",
  "provider.demoted",
  "provider.deleted",
  "settings.saved",
  "settlement.terms_saved",
  "settlement.terms_ended",
  "settlement.invoice_paid",
  "secret.resealed",
  "backup.restored",
  "backup.payouts_released",
  "receipt_key.rotated",
  "relay.created",
  "relay.revoked",
  "listing.removed",
  "incident.published",
  "incident.dismissed",
  "courier.connection_saved",
  "courier.connection_deleted",
  "courier.binding_saved",
  "courier.binding_deleted",
  "courier.answered",
  "courier.timed_out",
  "courier.answer_cleared",
  "courier.stopped",
  "courier.stale_task_ended",
  "courier.voted",
  "courier.votes_erased",
] as const;

/** Ids, codes and numbers only: never text that someone typed. A subject may be a name that serves as an id. */
export type Details = Record<string, string | number | boolean | null | string[]>;

export interface AuditEvent {
  at: number;
  actor: Actor;
  action: (typeof AUDIT_ACTIONS)[number];
  subject: string;
  details: Details;
  /** For a change from an account's journal, its number there, which keeps a repeated shipment out. */
  journalSeq?: number;
  /** The team that it concerns. That has a chain of its own, which gets the entry too. */
  teamId?: string | null;
}
