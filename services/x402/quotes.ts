import { createHash } from "node:crypto";
import { X402_PAYER } from "../../core/account/postings.ts";
import { wholeUnitsUp } from "../../core/chain/values.ts";
import { fail } from "../../core/errors.ts";
import { formatUsd, maxPico, type Pico } from "../../core/money/pico.ts";
import { widestPlan } from "../../core/routing/plan.ts";
import { MINUTE_MS } from "../../core/time.ts";
import type { Payer } from "../calls/payer.ts";
import type { Order } from "../calls/pipeline.ts";
import { rehearse } from "../calls/rehearsal.ts";
import type { Context } from "../context.ts";
import { askLimiter, limiterId } from "../limiter/client.ts";

export const QUOTE_MS = 5 * MINUTE_MS;

/** A call that nobody has paid for yet. */
export interface Unpaid {
  order: Omit<Order, "payer">;
  origin: string;
  path: string;
  requestSha256: string;
}

export function unpaidOf(order: Unpaid["order"], origin: string, path: string): Unpaid {
  return { order, origin, path, requestSha256: createHash("sha256").update(order.body).digest("hex") };
}

/** A quote is made before its payer is known, so no account's settings can shape a call that is paid for by itself. */
export const UNSHAPED = {
  accountId: X402_PAYER,
  callerId: X402_PAYER,
  line: () => X402_PAYER,
  settingsVersion: async () => 0,
} satisfies Partial<Payer>;

/** The call's worst case, whichever offers it draws when it comes again. */
export async function priceOf(
  ctx: Context,
  { order }: Unpaid,
): Promise<{ amountPico: Pico; isStream: boolean }> {
  const { request, plan } = await rehearse(ctx, order, UNSHAPED);
  const { X402_MIN_USD, X402_MAX_USD } = ctx.config;
  const amountPico = wholeUnitsUp(maxPico(widestPlan(request, plan).stake.amountPico, X402_MIN_USD, 1n));
  if (amountPico > X402_MAX_USD) {
    const message = `This call could cost up to $${formatUsd(amountPico)}, and one that is paid by itself may cost $${formatUsd(X402_MAX_USD)}. Lower max_tokens, or use an API key.`;
    fail("invalid_request", message, { param: "max_tokens" });
  }
  return { amountPico, isStream: request.stream };
}

export function quoteId(ctx: Context, { path, requestSha256 }: Unpaid, amountPico: Pico): Promise<string> {
  return limiterId(ctx, "quote", path, requestSha256, String(amountPico));
}

/** A payment of version 1 carries nothing of its quote, so we must remember them. */
export function openQuote(ctx: Context, id: string): Promise<void> {
  return askLimiter(ctx, "claims", id, (limiter) => limiter.note(id, Date.now() + QUOTE_MS));
}

export function isQuoted(ctx: Context, id: string): Promise<boolean> {
  return askLimiter(ctx, "claims", id, (limiter) => limiter.isNoted(id));
}
