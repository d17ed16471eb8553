import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from "../time.ts";

// docs/courier-data.md gives the reason for each lifetime.

export const DEFAULT_THREAD_TTL_MS = 90 * DAY_MS;
/** How long an expired session still tells those who reply that it has expired. */
export const EXPIRED_SESSION_LIFE_MS = 90 * DAY_MS;
export const STRANDED_REPLY_LIFE_MS = 30 * DAY_MS;
export const OUTBOX_LIFE_MS = 7 * DAY_MS;
export const PRESS_LIFE_MS = HOUR_MS;
/** How long after a decision its prompt can still be rewritten. */
const PROMPT_REPAIR_MS = 24 * HOUR_MS;
export const SETTLED_PAUSE_LIFE_MS = PROMPT_REPAIR_MS + PRESS_LIFE_MS;
export const UNDELIVERED_ANSWER_LIFE_MS = 7 * DAY_MS;
export const ALERT_RUN_LIFE_MS = 24 * HOUR_MS;
export const IDLE_ALERT_LIFE_MS = 30 * DAY_MS;
/** Slack's last retry of an event comes about six minutes after its first try. */
export const REDELIVERY_MS = 10 * MINUTE_MS;

export const ANSWER_TIMEOUT_MS = 30 * MINUTE_MS;

export const MAX_EVENT_BYTES = 1024 * 1024;
export const MAX_QUEUED_REPLIES = 100;
export const MAX_WAITING_PRESSES = 100;

/** These are windows for `redactField`, which gives a quarter as many UTF-16 units. */
export const TURN_WINDOW_BYTES = 48_000;
export const ALERT_WINDOW_BYTES = 12_000;
export const CONTEXT_WINDOW_BYTES = 4000;

export const MAX_CONTEXT_REPLIES = 50;
export const MAX_HISTORY_CHARS = 100_000;
export const MAX_ANSWER_CHARS = 40_000;
export const MAX_ANSWER_PAGES = 20;

const MAX_PATIENCE_MS = 15 * MINUTE_MS;

/** When to try again what has been failing since `since`. It keeps no count, which an idle object would forget. */
export function nextTry(since: number, now: number): number {
  return now + Math.min(Math.max((now - since) / 4, SECOND_MS), MAX_PATIENCE_MS);
}
