import type { Period } from "../account/spend.ts";
import type { Pico } from "../money/pico.ts";

export const MAX_ALERTS = 200;

export const ALERT_KINDS = ["threshold", "budget_pct", "anomaly", "low_balance"] as const;

export const WINDOWS = ["day", "week", "month"] as const;
export type Window = (typeof WINDOWS)[number];
export const PERIOD_OF: Record<Window, Period> = { day: "daily", week: "weekly", month: "monthly" };

/** Three times a usual day, and at least a dollar. */
export const ANOMALY_DEFAULTS = { percent: 300, amountPico: 10n ** 12n };

export interface Alert {
  id: string;
  kind: (typeof ALERT_KINDS)[number];
  /** It is about a key through all its rotations, or a team, or with neither the account. */
  keyLine: string | null;
  teamId: string | null;
  window: Window | null;
  /** The threshold. For an anomaly, the least that is worth telling of. */
  amountPico: Pico | null;
  /** The share of a budget, or for an anomaly that of a usual day. */
  percent: number | null;
  enabled: boolean;
  /** The version of the account's settings that saved it. It holds from where the journal reaches that. */
  version: number;
}

export const ACCOUNT = "account";

export function subjectOf({ keyLine, teamId }: Alert): string {
  return keyLine ?? teamId ?? ACCOUNT;
}

/** The subjects whose spending these alerts need by the day. */
export function subjectsByDay(alerts: Alert[]): string[] {
  return [...new Set(alerts.filter(({ kind }) => kind === "threshold" || kind === "anomaly").map(subjectOf))];
}
