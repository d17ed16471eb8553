import type { AuditEvent } from "../../../core/audit/events.ts";
import { count, exactUsd, moment, words } from "../../ui/format.ts";
import type { Entry } from "./chain.ts";

type NameOfKey = (hash: string) => string;

/** `%` stands for the entry's subject. */
const ACTIONS: Record<AuditEvent["action"], string> = {
  "account.opened": "Opened the account",
  "balance.credited": "Added credit",
  "balance.adjusted": "Adjusted the balance",
  "wallet.linked": "Linked the wallet %",
  "wallet.unlinked": "Unlinked the wallet %",
  "withdrawal.requested": "Asked for the withdrawal %",
  "backup.restored": "Restored the backup of %",
  "backup.payouts_released": "Let payouts go out again after a restore",
  "treasury.rescanned": "Had the chain read again",
  "payout.cancelled": "Cancelled the payout %",
  "agent.rulebook_saved": "Saved the rulebook of %",
  "agent.rulebook_removed": "Removed the rulebook of %",
  "agent.edited": "Edited the agent %",
  "agent.stopped": "Stopped the agent %",
  "agent.resumed": "Resumed the agent %",
  "agent.track_record_issued": "Issued a track record for the agent %",
  "agent.profile_published": "Published the profile of the agent %",
  "agent.profile_withdrawn": "Withdrew the profile of the agent %",
  "approval.approved": "Approved an agent's request",
  "approval.denied": "Denied an agent's request",
  "playbook.saved": "Saved a playbook",
  "playbook.deleted": "Deleted a playbook",
  "key.created": "Created the key %",
  "key.edited": "Edited the key %",
  "key.deleted": "Deleted the key %",
  "key.rotated": "Rotated the key %",
  "key.topped_up": "Topped up the key %",
  "key.top_up_skipped": "Could not top up the key %",
  "team.created": "Created the team %",
  "team.edited": "Edited the team %",
  "team.deleted": "Deleted the team %",
  "invite.created": "Invited %",
  "invite.withdrawn": "Withdrew the invite of %",
  "member.joined": "Joined a team",
  "member.edited": "Edited the member %",
  "member.removed": "Removed the member %",
  "member.signed_in": "Signed in",
  "member.signed_out": "Signed out a browser of %",
  "project.budget_set": "Set the budget of the project %",
  "app.edited": "Changed whether an app may be ranked in public",
  "route.saved": "Saved the route %",
  "route.deleted": "Deleted the route %",
  "preset.saved": "Saved the preset %",
  "preset.rolled_back": "Rolled back the preset %",
  "preset.version_deleted": "Deleted a version of the preset %",
  "preset.deleted": "Deleted the preset %",
  "key.routing_set": "Set the aliases and preferences of the key %",
  "key.guardrails_set": "Set the guardrails of the key %",
  "key.tracing_set": "Set the tracing of the key %",
  "byok.created": "Added a provider key",
  "byok.edited": "Edited a provider key",
  "byok.deleted": "Deleted a provider key",
  "schedule.created": "Created the schedule %",
  "schedule.edited": "Edited the schedule %",
  "schedule.paused": "Paused the schedule %",
  "schedule.deleted": "Deleted the schedule %",
  "alert.created": "Created the alert %",
  "alert.edited": "Edited the alert %",
  "alert.deleted": "Deleted the alert %",
  "webhook.created": "Created the webhook %",
  "webhook.edited": "Edited the webhook %",
  "webhook.secret_rotated": "Rotated the secret of the webhook %",
  "webhook.deleted": "Deleted the webhook %",
  "notices.preferences_saved": "Saved the preferences for notices",
  "business.saved": "Saved the business details",
  "provider.saved": "Saved the provider %",
  "provider.synced": "Read the models of %",
  "provider.prices_imported": "Imported prices for %",
  "provider.prices_cleared": "Cleared the imported prices of %",
  "provider.promoted": "Put models of % into service",
  "provider.demoted": "Took models of % out of service",
  "provider.deleted": "Deleted the provider %",
  "settings.saved": "Saved the gateway's settings",
  "secret.resealed": "Sealed % again",
  "receipt_key.rotated": "Made the new receipt key %",
  "telegram.linked": "Linked the Telegram chat %",
  "telegram.unlinked": "Unlinked the Telegram chat %",
  "key.given_to_telegram": "Gave the key % to the Telegram bot",
  "bot.registered": "Registered the Telegram bot's webhook",
  "settlement.terms_saved": "Gave terms to %",
  "settlement.terms_ended": "Ended the terms of %",
  "settlement.invoice_paid": "Marked the invoice % paid",
  "relay.created": "Created the relay key %",
  "relay.revoked": "Revoked the relay key %",
  "listing.removed": "Removed the listing %",
  "incident.published": "Published news of the incident %",
  "incident.dismissed": "Dismissed the suggested incident %",
  "courier.connection_saved": "Saved the courier's connection %",
  "courier.connection_deleted": "Deleted the courier's connection %",
  "courier.binding_saved": "Saved the courier's binding %",
  "courier.binding_deleted": "Deleted the courier's binding %",
  "courier.answered": "Answered an agent's prompt",
  "courier.timed_out": "Ended a prompt that nobody answered",
  "courier.answer_cleared": "Dropped an answer that never reached its agent",
  "courier.stopped": "Stopped an agent's turn",
  "courier.stale_task_ended": "Ended the task % of an expired thread",
  "courier.voted": "Counted a vote",
  "courier.votes_erased": "Erased a person's votes",
};

const NAMES: Record<string, string> = {
  limit: "budget",
  limit_reset: "reset",
  include_byok_in_limit: "counting of provider keys",
  rpm: "requests a minute",
  tpm: "tokens a minute",
  expires_at: "expiry",
  key_hash: "key",
  team_id: "team",
  member_id: "made by",
  allowed_ips: "allowed addresses",
  topup: "top-up",
  max_cost: "ceiling",
  max_cost_usd: "ceiling",
  is_fallback: "as a fallback",
  is_required: "always for its models",
  is_byok_only: "always for its provider",
  declared_zdr: "retains nothing",
  allowed_api_key_hashes: "allowed API keys",
};

const named = (field: string) => NAMES[field] ?? words(field);

export function whatHappened({ action, subject }: Entry, nameOfKey: NameOfKey): string {
  const sentence = ACTIONS[action as AuditEvent["action"]] ?? `${action} %`;
  return sentence.replace("%", () =>
    /^(key|team|member|invite)\./.test(action) ? nameOfKey(subject) : subject,
  );
}

export function whoDidIt({ actor }: Entry, nameOfKey: NameOfKey): string {
  if (actor === "operator") return "The operator";
  if (actor === "sign-up") return "Its owner";
  if (actor.startsWith("0x")) return `The wallet ${nameOfKey(actor)}`;
  if (actor === "courier") return "The courier";
  if (actor.startsWith("slack:")) return `${actor.slice("slack:".length)} in Slack`;
  return actor.startsWith("job:") ? `The ${actor.slice("job:".length)} job` : nameOfKey(actor);
}

/** What changed comes first. A setting that is off or unset is left out. */
export function particulars({ details }: Entry, nameOfKey: NameOfKey): string {
  const { changed, ...settings } = details;
  const phrases = Object.entries(settings).flatMap(([field, value]) => {
    if (Array.isArray(value))
      return value.length > 0 ? `${named(field)}: ${value.map(named).join(", ")}` : [];
    if (field === "approved") return value ? "approved" : "denied";
    if (field === "verdict") return words(String(value));
    if (value === true) return named(field);
    if (value === null || value === undefined || value === false) return [];
    if (field.endsWith("_pico"))
      return `${named(field.replace(/_pico$/, ""))} ${exactUsd(BigInt(String(value)))}`;
    if (["key_hash", "replaced_by", "team_id", "member_id"].includes(field))
      return `${named(field)} ${nameOfKey(String(value))}`;
    if (typeof value !== "number") return `${named(field)} ${value}`;
    return `${named(field)} ${/_(at|from)$/.test(field) ? moment(value) : count(value)}`;
  });
  const state = phrases.join(" · ");
  if (!Array.isArray(changed) || changed.length === 0) return state;
  return `Changed ${changed.map(named).join(", ")}.${state && ` Result: ${state}`}`;
}
