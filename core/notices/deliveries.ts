import { HOUR_MS, MINUTE_MS } from "../time.ts";

export const MAX_DESTINATIONS = 20;

/** The waits before the second attempt and the third. */
const RETRY_MS = [MINUTE_MS, 30 * MINUTE_MS];
const MAX_RETRY_AFTER_MS = 6 * HOUR_MS;
/** A delivery can be sent again by hand without end. */
const KEPT_ATTEMPTS = 10;

/** `held` is waiting for the end of quiet hours. */
export const DELIVERY_STATUSES = ["pending", "held", "delivered", "failed", "cancelled"] as const;
export type DeliveryStatus = (typeof DELIVERY_STATUSES)[number];

/** `withheld` is a notice that its destination may not see, or no longer needs. */
export const OUTCOMES = [
  "delivered",
  "refused",
  "gone",
  "timeout",
  "unreachable",
  "blocked",
  "withheld",
] as const;

/** All that is kept of an attempt. */
export interface Attempt {
  at: number;
  outcome: (typeof OUTCOMES)[number];
  httpStatus: number | null;
  latencyMs: number;
}

export interface Progress {
  status: DeliveryStatus;
  /** Those whose outcome is known. One that a crash cut short is made again. */
  attempts: number;
  history: Attempt[];
  dueAt: number | null;
}

export function afterAttempt(
  before: Pick<Progress, "attempts" | "history">,
  attempt: Attempt,
  retryAfterMs = 0,
): Progress {
  const made = { attempts: before.attempts + 1, history: [...before.history, attempt].slice(-KEPT_ATTEMPTS) };
  if (attempt.outcome === "delivered") return { ...made, status: "delivered", dueAt: null };
  if (attempt.outcome === "withheld") return { ...made, status: "cancelled", dueAt: null };
  const waitMs = RETRY_MS[before.attempts];
  if (waitMs === undefined || attempt.outcome === "gone") return { ...made, status: "failed", dueAt: null };
  const dueAt = attempt.at + Math.max(waitMs, Math.min(retryAfterMs, MAX_RETRY_AFTER_MS));
  return { ...made, status: "pending", dueAt };
}
