import { fail } from "../../core/errors.ts";
import { DAY_MS, SECOND_MS } from "../../core/time.ts";
import type { Context } from "../context.ts";
import { askLimiter, limiterId } from "./client.ts";

/** A limit on a caller that has no API key. */
export interface Rate {
  /** What is limited and who, such as a route and `networkOf` an address. Only a digest leaves the request. */
  of: [scope: string, caller: string];
  rpm: number;
  /** The start of a refusal, such as "This address". */
  who: string;
}

/** Until when each caller is over its limit, so that a flood costs no more trips. */
const refusedUntil = new Map<string, number>();

/**
 * Runs `prepare` while the request is being counted, and throws if it is over the limit. So `prepare`
 * must be harmless for a refused request; it is skipped once this isolate knows of the refusal.
 */
export async function withinRate<Value>(
  ctx: Context,
  rate: Rate,
  prepare: () => Promise<Value>,
): Promise<Value> {
  const id = await limiterId(ctx, "rate", String(Math.floor(Date.now() / DAY_MS)), ...rate.of);
  refuseUntil(rate, refusedUntil.get(id) ?? 0);
  const counting = count(ctx, id, rate);
  const preparing = prepare();
  await Promise.allSettled([counting, preparing]);
  await counting;
  return preparing;
}

async function count(ctx: Context, id: string, rate: Rate): Promise<void> {
  const waitMs = await askLimiter(ctx, "rates", id, (limiter) => limiter.count(id, rate.rpm));
  if (waitMs === 0) return;
  const now = Date.now();
  for (const [other, until] of refusedUntil) if (until <= now) refusedUntil.delete(other);
  refusedUntil.set(id, now + waitMs);
  refuseUntil(rate, now + waitMs, now);
}

function refuseUntil({ who, rpm }: Rate, until: number, now = Date.now()): void {
  if (until <= now) return;
  const seconds = Math.ceil((until - now) / SECOND_MS);
  const message = `${who} has used up its limit of ${rpm} requests a minute. Try again in ${seconds} s.`;
  fail("rate_limited", message, { retryAfter: String(seconds) });
}
