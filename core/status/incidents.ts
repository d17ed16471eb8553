import { MINUTE_MS } from "../time.ts";
import { availabilityOf } from "./outcomes.ts";

export const OPEN_STATUSES = ["investigating", "identified", "monitoring"] as const;
/** What the public sees. */
export const PUBLIC_STATUSES = [...OPEN_STATUSES, "resolved"] as const;
export const INCIDENT_STATUSES = ["suggested", ...PUBLIC_STATUSES, "dismissed"] as const;
export type IncidentStatus = (typeof INCIDENT_STATUSES)[number];

export const IMPACTS = ["none", "minor", "major", "critical"] as const;
export type Impact = (typeof IMPACTS)[number];

export const INCIDENT_ID = /^inc_\w{1,40}$/;
export const MAX_UPDATES = 100;

export const WINDOW_MS = 5 * MINUTE_MS;
/** "Now" is this window and the two before it. */
const RECENT_WINDOWS = 3;

export function recentStart(now: number): number {
  return now - (now % WINDOW_MS) - (RECENT_WINDOWS - 1) * WINDOW_MS;
}

/** So that a quiet surface's one bad call is not an incident. */
const MIN_FAILURES = 10;

/** Null while a surface is well. */
export function impactOf(counts: { served: number; failed: number }): Impact | null {
  const availability = availabilityOf(counts) ?? 1;
  if (counts.failed < MIN_FAILURES || availability >= 0.95) return null;
  return availability >= 0.5 ? "minor" : "major";
}
