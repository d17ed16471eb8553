import { fail } from "../../core/errors.ts";
import { lineOf } from "../../core/keys/settings.ts";
import { type Alert, MAX_ALERTS } from "../../core/notices/alerts.ts";
import {
  deleteAlert,
  insertAlert,
  listAlerts,
  type ShownAlert,
  updateAlert,
} from "../../db/queries/alerts.ts";
import { decideAt, shipJournal } from "../accounts/client.ts";
import { reviseSettings, type SettingsRevision } from "../accounts/settings.ts";
import { timeOrderedHex } from "../bytes.ts";
import type { Context } from "../context.ts";
import type { KeyHolder } from "../keys/api-keys.ts";
import { visibleKey } from "../keys/manage.ts";

// Alerts are among an account's settings. So its object knows from their version, with no query, whether it
// has any and whether they have changed, and its journal marks the place from which each one holds.

export type AlertRule = Pick<Alert, "kind" | "window" | "amountPico" | "percent" | "enabled">;

interface AlertOrder extends AlertRule {
  keyHash: string | null;
  teamId: string | null;
}

export async function alertsOf(ctx: Context, accountId: string) {
  // A key that was made or rotated a moment ago is not in Postgres yet.
  await shipJournal(ctx, accountId);
  return listAlerts(ctx.db, accountId);
}

export async function findAlert(ctx: Context, accountId: string, id: string): Promise<ShownAlert> {
  return (
    (await alertsOf(ctx, accountId)).alerts.find((alert) => alert.id === id) ??
    fail("not_found", "This account has no alert with that id. GET /api/v1/spend/alerts lists them.")
  );
}

/** `revise` is given the version that it changes. */
async function reviseAlerts<Value>(
  ctx: Context,
  accountId: string,
  revise: (version: number) => SettingsRevision<Value>,
): Promise<Value> {
  const { value, saved } = await reviseSettings(ctx, accountId, ({ version }) => {
    const { value, change } = revise(version);
    return { value: { value, saved: change && version + 1 }, change };
  });
  if (saved) await decideAt(ctx, accountId, "noteAlertVersion", saved);
  return value;
}

function detailsOf({ kind, window, amountPico, percent, enabled }: AlertRule) {
  return { kind, window, amount_pico: amountPico?.toString() ?? null, percent, enabled };
}

export async function createAlert(ctx: Context, caller: KeyHolder, order: AlertOrder): Promise<ShownAlert> {
  const { accountId, keyHash: actor } = caller;
  const { keyHash, ...rule } = order;
  const key = keyHash === null ? null : (await visibleKey(ctx, caller, keyHash)).settings;
  if (rule.teamId !== null) await decideAt(ctx, accountId, "readTeam", { teamId: rule.teamId, actor });
  const known = await listAlerts(ctx.db, accountId);
  const createdAt = Date.now();
  const id = `alert_${timeOrderedHex(createdAt)}`;
  return reviseAlerts(ctx, accountId, (version) => {
    // Any change since they were counted may have been another alert.
    if (known.alerts.length + version - known.version >= MAX_ALERTS)
      fail("conflict", `An account can have ${MAX_ALERTS} alerts. Delete one first.`);
    const row = { ...rule, id, accountId, keyLine: key && lineOf(key), version: version + 1, createdAt };
    const event = { actor, action: "alert.created", subject: id, details: detailsOf(rule) } as const;
    return {
      value: { ...row, keyHash: key && (key.replacedBy ?? key.hash) },
      change: { write: insertAlert(row), event },
    };
  });
}

export function editAlert(ctx: Context, caller: KeyHolder, alert: ShownAlert, edit: Partial<AlertRule>) {
  const changes = Object.entries(edit).filter(([name, value]) => alert[name as keyof AlertRule] !== value);
  return reviseAlerts(ctx, caller.accountId, (version) => {
    if (changes.length === 0) return { value: alert };
    const fields = { ...edit, version: version + 1 };
    const value = { ...alert, ...fields };
    const event = {
      actor: caller.keyHash,
      action: "alert.edited",
      subject: alert.id,
      details: detailsOf(value),
    } as const;
    return { value, change: { write: updateAlert(alert.id, fields), event } };
  });
}

export async function removeAlert(ctx: Context, { accountId, keyHash: actor }: KeyHolder, id: string) {
  await findAlert(ctx, accountId, id);
  const event = { actor, action: "alert.deleted", subject: id, details: {} } as const;
  await reviseAlerts(ctx, accountId, () => ({ value: null, change: { write: deleteAlert(id), event } }));
}
