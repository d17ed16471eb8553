import { fail } from "../../core/errors.ts";
import { networkOf } from "../../core/net/network.ts";
import { DAY_MS, SECOND_MS } from "../../core/time.ts";
import type { Context } from "../context.ts";
import { claimOnce } from "../limiter/client.ts";
import { openAccount } from "./accounts.ts";

const utf8 = new TextEncoder();

/** Each network has a few places a day, and a sign-up claims one. */
export async function signUp(ctx: Context, address: string | null) {
  const places = ctx.config.SIGN_UPS_A_DAY;
  if (places === 0) fail("not_found", "This gateway has no sign-up. Ask its operator for an account.");
  const now = Date.now();
  const midnight = now - (now % DAY_MS) + DAY_MS;
  for (let place = 0; place < places; place++) {
    const claim = utf8.encode(["sign-up", midnight, networkOf(address), place].join(" "));
    if (await claimOnce(ctx, claim, midnight)) return openAccount(ctx, null, 0n, "sign-up");
  }
  const message = `This address has opened its ${places} for today. Try again after midnight UTC, or ask the operator for an account.`;
  return fail("rate_limited", message, { retryAfter: String(Math.ceil((midnight - now) / SECOND_MS)) });
}
