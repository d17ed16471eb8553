import type { Reason } from "./agents/reasons.ts";
import type { JsonObject } from "./json/types.ts";

/** Every `error.type`, with its HTTP status. Callers branch on these strings: never rename one. */
export const ERROR_STATUS = {
  invalid_json: 400,
  invalid_request: 400,
  unsupported_request: 400,
  provider_rejected: 400,
  lane_refused: 400,
  guardrail_blocked: 400,
  invalid_api_key: 401,
  key_disabled: 401,
  key_expired: 401,
  invalid_admin_token: 401,
  invalid_token: 401,
  token_spent: 401,
  token_expired: 401,
  invalid_relay_key: 401,
  invalid_webhook_secret: 401,
  invalid_signature: 401,
  invalid_invite: 401,
  invalid_passkey: 401,
  payment_required: 402,
  payment_refused: 402,
  insufficient_tokens: 402,
  insufficient_credit: 402,
  key_limit_exceeded: 402,
  session_budget_exceeded: 402,
  team_budget_exceeded: 402,
  project_budget_exceeded: 402,
  cost_ceiling_exceeded: 402,
  insufficient_scope: 403,
  model_not_allowed: 403,
  address_not_allowed: 403,
  grant_exceeded: 403,
  wallet_sanctioned: 403,
  agent_policy_denied: 403,
  agent_killed: 403,
  agent_approval_required: 403,
  agent_approval_denied: 403,
  agent_approval_invalid: 403,
  not_found: 404,
  not_anchored: 404,
  model_not_found: 404,
  no_eligible_provider: 404,
  method_not_allowed: 405,
  body_too_slow: 408,
  conflict: 409,
  idempotency_in_progress: 409,
  token_in_use: 409,
  token_key_retired: 409,
  replayed: 409,
  reply_not_kept: 410,
  content_expired: 410,
  body_too_large: 413,
  unsupported_media_type: 415,
  idempotency_key_reused: 422,
  own_key_refused: 424,
  rate_limited: 429,
  provider_rate_limited: 429,
  caller_left: 499,
  internal_error: 500,
  provider_error: 502,
  no_verdict: 502,
  telegram_error: 502,
  misconfigured: 503,
  database_unavailable: 503,
  account_unavailable: 503,
  guard_unavailable: 503,
  batch_unavailable: 503,
  courier_unavailable: 503,
  chain_unavailable: 503,
  limiter_unavailable: 503,
  till_unavailable: 503,
  journal_full: 503,
  overloaded: 503,
  log_damaged: 503,
  provider_timeout: 504,
} as const;

export type ErrorType = keyof typeof ERROR_STATUS;

/** An error as plain data, because a thrown error loses its properties over RPC. */
export interface Problem {
  type: ErrorType;
  /** The cause and the remedy. It may quote the request, so it goes to the caller and never to a log. */
  message: string;
  /** The request field at fault. */
  param?: string;
  /** A provider's own code, such as `context_length_exceeded`, which clients recover from. */
  code?: string;
  /** The value of the `Retry-After` header. */
  retryAfter?: string;
  /** Any other headers for the reply. */
  headers?: Record<string, string>;
  /** What happened to the caller's money, when that is anything but "nothing". */
  billing?: string;
  metadata?: JsonObject;
  /** From an agent's rulebook. These go into the error object itself. */
  ruling?: { reasons: Reason[]; approval_id?: string };
  /** The output limit that was asked for and the highest on offer, for a client that can lower it. */
  outputTokens?: { asked: number | null; most: number };
  /** The last provider's own error reply, for a client of its dialect that recovers by the wording. */
  upstream?: UpstreamError;
  /** A key's list, for the Worker to try the address against. The caller is not shown it. */
  allowedIps?: string[];
}

export interface UpstreamError {
  dialect: string;
  status: number;
  body: string;
}

export class WaybillError extends Error {
  override readonly name = "WaybillError";
  readonly problem: Problem;

  constructor(problem: Problem) {
    super(problem.type);
    this.problem = problem;
  }
}

export function fail(type: ErrorType, message: string, more?: Omit<Problem, "type" | "message">): never {
  throw new WaybillError({ type, message, ...more });
}

/** The message of a failed model call, which always says whether it cost anything. */
export function withBilling(problem: Problem): string {
  return `${problem.message} ${problem.billing ?? "Nothing was charged."}`;
}
