import { DAY_MS, HOUR_MS, MINUTE_MS } from "../time.ts";

export const MAX_AGENTS = 1000;
export const MAX_PLAYBOOKS = 100;
export const MAX_RULEBOOK_CHARS = 16_000;
export const MAX_NAME_CHARS = 200;
export const MAX_APPROVERS = 20;
export const MAX_STOP_MS = 30 * DAY_MS;

/** The most that a rulebook can judge in one request, and the most of them that are recorded. */
export const MAX_JUDGED_TOOLS = 512;
export const MAX_RECORDED_TOOLS = 128;

export const APPROVAL_MS = 15 * MINUTE_MS;
export const REMINDER_MS = 10 * MINUTE_MS;
/** How long after its expiry an approval can still be read. */
export const APPROVAL_AFTERLIFE_MS = HOUR_MS;
export const MAX_PENDING_APPROVALS = 20;
/** Each can have 26 KB of tools' names, and all are in the memory of the account's object. */
export const MAX_APPROVALS_AN_ACCOUNT = 1000;

// Denials and actions cost an agent nothing, so these bound what it can have us write.
export const MAX_RECORDED_DENIALS = 1000;
export const MAX_BREAKER_DENIALS = 500;
export const MAX_ACTIONS_AN_HOUR = 3600;
/** An agent can report the outcome of this many of its latest actions. */
export const MAX_REPORTABLE_ACTIONS = 200;

export const MAX_SESSION_MS = DAY_MS;
export const MAX_LIVE_SESSIONS = 100;
export const MAX_SESSIONS_A_MINUTE = 60;
/** With those that have ended, of one key and of one account. */
export const MAX_KEPT_SESSIONS = 200;
export const MAX_SESSIONS_AN_ACCOUNT = 5000;
export const SESSION_AFTERLIFE_MS = HOUR_MS;
