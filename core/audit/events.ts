import type { Actor, Entry } from "../account/journal.ts";
import type { KeyEdit } from "../keys/settings.ts";

/** The chain of the changes that belong to no account. */
export const OPERATOR_CHAIN = "operator";

export const AUDIT_ACTIONS = [
  "account.opened",
  "balance.credited",
  "balance.adjusted",
  "key.created",
  "key.edited",
  "key.deleted",
  "byok.created",
  "byok.edited",
  "byok.deleted",
  "schedule.created",
  "schedule.edited",
  "schedule.paused",
  "schedule.deleted",
  "business.saved",
  "provider.saved",
  "provider.synced",
  "provider.prices_imported",
  "provider.prices_cleared",
  "provider.promoted",
  "provider.demoted",
  "provider.deleted",
  "settings.saved",
  "secret.resealed",
  "receipt_key.rotated",
  "relay.created",
  "relay.revoked",
] as const;

/** Ids, codes and numbers only: never text that someone typed. */
export type Details = Record<string, string | number | boolean | null | string[]>;

export interface AuditEvent {
  at: number;
  actor: Actor;
  action: (typeof AUDIT_ACTIONS)[number];
  subject: string;
  details: Details;
  /** For a change from an account's journal, its number there, which keeps a repeated shipment out. */
  journalSeq?: number;
}

/** The API's names for a key's settings. */
const KEY_FIELDS: Record<keyof KeyEdit, string> = {
  name: "name",
  scope: "scope",
  limitPico: "limit",
  limitReset: "limit_reset",
  includeByokInLimit: "include_byok_in_limit",
  creatorUserId: "creator_user_id",
  externalUser: "external_user",
  rpm: "rpm",
  tpm: "tpm",
  allowedModels: "allowed_models",
  expiresAt: "expires_at",
  disabled: "disabled",
};

/** The audit event of a journal entry. Calls have none: their record is the ledger. */
export function auditEventOf({ seq, at, change }: Entry): AuditEvent | null {
  if (!("actor" in change)) return null;
  const common = { at, actor: change.actor, journalSeq: seq };
  if (change.type === "balance_moved") {
    const { kind, amountPico } = change.movement;
    const action = kind === "credit" ? "balance.credited" : "balance.adjusted";
    return { ...common, action, subject: `ledger:${seq}`, details: { amount_pico: amountPico.toString() } };
  }
  const { hash: subject, scope, disabled, limitPico, limitReset, rpm, tpm, expiresAt } = change.key;
  if (change.type === "key_deleted") return { ...common, action: "key.deleted", subject, details: {} };
  const details = {
    scope,
    disabled,
    limit_pico: limitPico?.toString() ?? null,
    limit_reset: limitReset,
    rpm,
    tpm,
    expires_at: expiresAt,
  };
  if (!change.edited) return { ...common, action: "key.created", subject, details };
  return {
    ...common,
    action: "key.edited",
    subject,
    details: { ...details, changed: change.edited.map((name) => KEY_FIELDS[name]) },
  };
}
