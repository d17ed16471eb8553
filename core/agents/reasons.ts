import * as z from "zod";

const BREAKERS = [
  "spend_per_minute_usd",
  "requests_per_minute",
  "denials_per_10_minutes",
  "models_per_hour",
] as const;
export type BreakerCode = `breaker:${(typeof BREAKERS)[number]}`;

/** Callers branch on these, and the record keeps them: never rename one. */
export const REASON_CODES = [
  "stopped",
  "no_rulebook",
  "model_not_allowed",
  "lane_not_allowed",
  "tool_not_allowed",
  "output_over_cap",
  "request_over_cap",
  "hour_over_cap",
  "day_over_cap",
  "week_over_cap",
  "outside_work_hours",
  "action_not_allowed",
  "target_not_allowed",
  "action_over_cap",
  "actions_day_over_cap",
  "actions_hour_over_cap",
  ...BREAKERS.map((name) => `breaker:${name}` as const),
  "above_approval_amount",
  "action_needs_approval",
  "cannot_wait",
  "approval_denied",
  "approval_invalid",
] as const;
export type ReasonCode = (typeof REASON_CODES)[number];

export interface Reason {
  readonly code: ReasonCode;
  /** The cause and the remedy. It may quote a name from the request, so only the code is recorded. */
  readonly message: string;
}

export const DECISIONS = ["allow", "deny", "ask"] as const;

export interface Verdict {
  readonly decision: (typeof DECISIONS)[number];
  /** Every reason to deny or, if there is none, every reason to ask. */
  readonly reasons: Reason[];
}

export function isBreaker(code: ReasonCode): code is BreakerCode {
  return code.startsWith("breaker:");
}

/** A reason if `isSo`, as a list to spread. Its words are made only then. */
export function when(isSo: boolean, code: ReasonCode, say: () => string): Reason[] {
  return isSo ? [{ code, message: say() }] : [];
}

export const Reasons = z.array(z.object({ code: z.enum(REASON_CODES), message: z.string() }));

/** What an error has besides, if a rulebook gave it. */
export const RULING_FIELDS = {
  reasons: Reasons.optional().describe("Every reason of an agent's rulebook."),
  approval_id: z.string().optional(),
};
