import type { ItemOf } from "../../api/client.ts";
import { Badge } from "../../ui/bits.tsx";
import { words } from "../../ui/format.ts";

export type Schedule = ItemOf<"GET /api/v1/schedules">;

/** The job that starts runs fires each minute. */
export const refreshMs = (isRunning: boolean) => (isRunning ? 2000 : 30_000);

export const WEEKDAYS = {
  monday: "Monday",
  tuesday: "Tuesday",
  wednesday: "Wednesday",
  thursday: "Thursday",
  friday: "Friday",
  saturday: "Saturday",
  sunday: "Sunday",
};

export function cadenceInWords({ cadence }: Schedule): string {
  switch (cadence.type) {
    case "hourly":
      return `Each hour at :${String(cadence.minute ?? 0).padStart(2, "0")}`;
    case "daily":
      return `Each day at ${cadence.time}`;
    case "weekly":
      return `Each ${WEEKDAYS[cadence.weekday as keyof typeof WEEKDAYS]} at ${cadence.time}`;
    case "cron":
      return `Cron ${cadence.expression}`;
  }
}

const FAILURES: Record<string, string> = {
  authority_revoked:
    "The key that last saved this schedule can no longer manage it. Edit and save it to take it over.",
  cost_ceiling_exceeded: "The call could have cost more than the ceiling. Raise that, or allow fewer tokens.",
  key_disabled: "The paying key is disabled.",
  key_expired: "The paying key has expired.",
  key_limit_exceeded: "The paying key's budget is used up.",
  provider_error: "The provider failed.",
  interrupted: "The gateway was interrupted before the charge.",
  caller_left: "Whoever asked for the run left before it ended.",
};

export function failureInWords(type: string): string {
  return FAILURES[type] ?? `The call failed: ${words(type)}.`;
}

export function State({ of: { running, paused_reason, last_failure } }: { of: Schedule }) {
  if (running) return <Badge tone="info">Running</Badge>;
  if (paused_reason === "failures") return <Badge tone="bad">Paused by failures</Badge>;
  if (paused_reason) return <Badge>Paused</Badge>;
  return last_failure ? <Badge tone="warn">Last run failed</Badge> : <Badge tone="good">Active</Badge>;
}
