import { fail } from "../../core/errors.ts";
import type { Context } from "../context.ts";
import { keyring } from "../keyring/keyring.ts";
import { describeError, log } from "../log.ts";
import { withRetries } from "../objects.ts";
import type { LimiterApi } from "./api.ts";

/** 128 bits of a keyed digest, in hex. */
export async function limiterId(ctx: Context, ...parts: (string | Uint8Array)[]): Promise<string> {
  return (await keyring.get(ctx)).digest(...parts).slice(0, 32);
}

/** Each purpose has 16 objects, so an object's name, which the platform keeps, stands for nobody. */
export async function askLimiter<Value>(
  { env }: Context,
  purpose: "rates" | "claims",
  id: string,
  question: (limiter: LimiterApi, isRetry: boolean) => Promise<Value>,
): Promise<Value> {
  try {
    return await withRetries((isRetry) => question(env.LIMITERS.getByName(`${purpose}-${id[0]}`), isRetry));
  } catch (error) {
    log("object_failed", { object: "Limiter", ...describeError(error) });
    const message =
      "The gateway's limits could not be checked, so the request was not run. Try again shortly.";
    return fail("limiter_unavailable", message, { retryAfter: "1" });
  }
}

/** True for only one of all the requests, in any isolate, that claim these bytes before `expiresAt`. */
export async function claimOnce(ctx: Context, bytes: Uint8Array, expiresAt: number): Promise<boolean> {
  const id = await limiterId(ctx, "claim", bytes);
  return askLimiter(ctx, "claims", id, async (limiter, isRetry) => {
    const isFirst = await limiter.claim(id, expiresAt);
    if (!isFirst && isRetry) throw new Error("the claim may be that of our own failed try");
    return isFirst;
  });
}
