import { differ } from "../catalogue/changes.ts";
import type { ErrorType } from "../errors.ts";
import type { Pico } from "../money/pico.ts";
import { nextSlot, type Timing } from "./cadence.ts";

export const MAX_SCHEDULES_PER_ACCOUNT = 500;
export const MAX_PROMPT_BYTES = 1024 * 1024;
/** Of each outcome, so that failures never push out a reply. */
export const KEPT_RUNS = 10;
const FAILURES_TO_PAUSE = 3;

export const PAUSE_REASONS = ["requested", "failures"] as const;

/** All that is stored of a failure. */
export type RunError = ErrorType | "authority_revoked" | "interrupted";

/** These say nothing about the schedule. Counted, one outage of ours would pause every frequent one. */
const NOT_ITS_FAULT: RunError[] = [
  "interrupted",
  "caller_left",
  "internal_error",
  "misconfigured",
  "database_unavailable",
  "account_unavailable",
  "journal_full",
  "overloaded",
];

export interface ScheduleSettings extends Timing {
  name: string;
  model: string;
  /** The key that pays. */
  keyHash: string;
  maxCostPico: Pico;
  maxTokens: number | null;
}

export interface Schedule extends ScheduleSettings {
  id: string;
  accountId: string;
  /** The key on whose authority it runs. */
  savedBy: string;
  /** Null while it is paused. */
  nextAt: number | null;
  pausedReason: (typeof PAUSE_REASONS)[number] | null;
  failures: number;
  lastFailure: RunError | null;
  /** The id of the run in progress. */
  runningId: string | null;
  lastRunAt: number | null;
  /** Every write names the version that it read, and adds one. */
  version: number;
  createdAt: number;
  updatedAt: number;
}

export interface ScheduleEdit extends Partial<ScheduleSettings> {
  paused?: boolean;
}

/** The fields that an edit changes. */
export function edited(before: Schedule, { paused, ...settings }: ScheduleEdit, now: number) {
  const names = Object.keys(settings) as (keyof ScheduleSettings)[];
  const changed = names.filter((name) =>
    name === "cadence" ? differ(settings[name], before[name]) : settings[name] !== before[name],
  );
  const fields: Partial<Schedule> = Object.fromEntries(changed.map((name) => [name, settings[name]]));
  const wasPaused = before.pausedReason !== null;
  if (paused ?? wasPaused) {
    return wasPaused ? fields : { ...fields, pausedReason: "requested" as const, nextAt: null };
  }
  if (!wasPaused && !fields.cadence && !fields.timeZone) return fields;
  // This Worker's clock may be behind that of the one which ran the last slot.
  const nextAt = nextSlot({ ...before, ...fields }, Math.max(now, before.lastRunAt ?? 0));
  return wasPaused ? { ...fields, nextAt, pausedReason: null, failures: 0 } : { ...fields, nextAt };
}

/** Takes every slot up to now as one. Null if none is due, or the last run has not ended. */
export function claimSlot(schedule: Schedule, runId: string, now: number): Partial<Schedule> | null {
  if (schedule.runningId !== null || schedule.nextAt === null || schedule.nextAt > now) return null;
  return { runningId: runId, lastRunAt: now, nextAt: nextSlot(schedule, now) };
}

/** `error` is null for a run that succeeded. */
export function afterRun(schedule: Schedule, error: RunError | null): Partial<Schedule> {
  const ended = { runningId: null, lastFailure: error };
  if (error === null) return { ...ended, failures: 0 };
  if (NOT_ITS_FAULT.includes(error)) return ended;
  const failures = schedule.failures + 1;
  const pauses = failures >= FAILURES_TO_PAUSE && schedule.pausedReason === null;
  return { ...ended, failures, ...(pauses && { pausedReason: "failures", nextAt: null }) };
}
