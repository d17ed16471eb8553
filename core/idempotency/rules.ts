import { fail } from "../errors.ts";
import { isObject } from "../json/types.ts";
import { DAY_MS, SECOND_MS } from "../time.ts";

/** From the first request. Neither its end nor a replay extends it. */
export const CLAIM_LIFETIME_MS = DAY_MS;

const MAX_KEY_CHARS = 255;

/** The vendors' SDKs may ignore a Retry-After of a minute or more. */
const MAX_RETRY_AFTER_S = 30;

/** As long again as the first call has run. An SDK retries twice, and would spend both tries on a short wait. */
export function retryAfterSeconds(ranForMs: number): number {
  return Math.min(Math.max(Math.ceil(ranForMs / SECOND_MS), 1), MAX_RETRY_AFTER_S);
}

export function checkIdempotencyKey(key: string): void {
  if (key.length > 0 && key.length <= MAX_KEY_CHARS) return;
  const message = `Idempotency-Key must have 1 to ${MAX_KEY_CHARS} characters, and has ${key.length}. Use a UUID.`;
  fail("invalid_request", message, { param: "Idempotency-Key" });
}

/**
 * One spelling of a request, whatever its spacing and the order of its fields. It is not RFC 8785,
 * which refuses the half of a surrogate pair that a prompt cut to a length can end in.
 */
export function sameSpelling(request: unknown): string {
  return JSON.stringify(request, (_field, value) =>
    isObject(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value,
  );
}
