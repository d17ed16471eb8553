import type { ErrorType, Problem } from "../errors.ts";
import { HOUR_MS, MINUTE_MS, SECOND_MS } from "../time.ts";

/** The waits between a line's tries, when its providers fail. */
const BACK_OFF_MS = [1, 5, 25].map((seconds) => seconds * SECOND_MS);
export const MAX_TRIES = BACK_OFF_MS.length + 1;

const NOT_NOW: ErrorType[] = [
  "rate_limited",
  "provider_rate_limited",
  "journal_full",
  "database_unavailable",
  "account_unavailable",
  "misconfigured",
];
const MAY_PASS: ErrorType[] = ["provider_error", "provider_timeout", "internal_error"];

type Verdict = { kind: "fail" } | { kind: "wait" | "retry"; delayMs: number };

export interface Setbacks {
  /** The tries that have failed or been interrupted. */
  tries: number;
  /** The times that it was told to come back later, which use no try. */
  waits: number;
}

/** What becomes of a line whose call was refused, or failed without a charge. */
export function verdictOn(problem: Problem, { tries, waits }: Setbacks, now: number): Verdict {
  const askedMs = askedWaitMs(problem.retryAfter, now);
  if (NOT_NOW.includes(problem.type) && !problem.metadata?.exceeds_tpm)
    return { kind: "wait", delayMs: askedMs ?? Math.min(2 ** waits * SECOND_MS, MINUTE_MS) };
  const backOffMs = MAY_PASS.includes(problem.type) ? BACK_OFF_MS[tries] : undefined;
  return backOffMs ? { kind: "retry", delayMs: Math.max(backOffMs, askedMs ?? 0) } : { kind: "fail" };
}

/** RFC 9110, 10.2.3: seconds or a date. A provider's own is passed on, so it may be anything. */
function askedWaitMs(retryAfter: string | undefined, now: number): number | null {
  if (!retryAfter) return null;
  const ms = /^[\d.]+$/.test(retryAfter) ? Number(retryAfter) * SECOND_MS : Date.parse(retryAfter) - now;
  return Number.isNaN(ms) ? null : Math.min(Math.max(Math.ceil(ms), SECOND_MS), HOUR_MS);
}
