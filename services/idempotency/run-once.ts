import { fail } from "../../core/errors.ts";
import { checkIdempotencyKey, retryAfterSeconds, sameSpelling } from "../../core/idempotency/rules.ts";
import { parseJsonBody } from "../../core/json/parse.ts";
import { SECOND_MS } from "../../core/time.ts";
import { askAccount } from "../accounts/client.ts";
import { fateOf, newCallId } from "../calls/keeper.ts";
import type { Order } from "../calls/pipeline.ts";
import type { Context } from "../context.ts";
import type { KeyBearer } from "../keys/api-keys.ts";
import type { Claim } from "./api.ts";
import { runClaimed } from "./first-call.ts";
import { GuardedKey } from "./guarded-key.ts";
import { replay } from "./replay.ts";

/** A call with a claim and no hold may be on its way to ADMIT. After this long, it is taken to have died. */
const ADMISSION_MS = 30 * SECOND_MS;

export interface Retriable {
  caller: KeyBearer;
  idempotencyKey: string;
  /** The route's path. The same body at another is another request. */
  route: string;
}

type Standing = { kind: "running" | "dead" } | { kind: "charged"; receipt: string | null };

/** Runs a call, unless its idempotency key has paid for one already. */
export function runOnce(ctx: Context, order: Order, retriable: Retriable): Promise<Response> {
  const reply = claimAndRun(ctx, order, retriable);
  // The platform stops a request whose caller has left, and that must not leave a key claimed.
  ctx.background("idempotency", Promise.allSettled([reply]));
  return reply;
}

async function claimAndRun(ctx: Context, order: Order, { caller, idempotencyKey, route }: Retriable) {
  checkIdempotencyKey(idempotencyKey);
  const key = new GuardedKey(ctx, caller, idempotencyKey);
  const fingerprint = key.fingerprint(sameSpelling([route, order.headers, parseJsonBody(order.body)]));
  const callId = newCallId();
  const claim = await key.claim(callId, fingerprint, null);
  if (claim.callId === callId) return runClaimed(ctx, key, callId, order);

  // No ADMIT follows, and a key that has been revoked must not read old replies.
  await askAccount(ctx, caller.accountId, (account) => account.authorize(caller.keyHash, "call"));
  const standing = await standingOf(ctx, caller.accountId, claim);
  if (standing.kind === "dead") {
    const next = await key.claim(callId, fingerprint, claim);
    return next.callId === callId ? runClaimed(ctx, key, callId, order) : stillRunning(next);
  }
  if (claim.fingerprint !== fingerprint) {
    const message =
      "This Idempotency-Key was used with a different request in the last 24 hours. Use a new key for each request.";
    fail("idempotency_key_reused", message, { param: "Idempotency-Key" });
  }
  if (standing.kind !== "charged") return stillRunning(claim);
  // The call may have stored its reply since we first looked.
  const latest = claim.isConfirmed ? claim : await key.read();
  return latest?.callId === claim.callId ? replay(key, latest, standing.receipt, order) : stillRunning(claim);
}

async function standingOf(ctx: Context, accountId: string, claim: Claim): Promise<Standing> {
  if (claim.isConfirmed) return { kind: "charged", receipt: null };
  const fate = await fateOf(ctx, accountId, claim.callId);
  if (fate.kind === "charged") return fate;
  const mayYetBeAdmitted = claim.parts === 0 && Date.now() - claim.claimedAt < ADMISSION_MS;
  const isRunning = fate.kind === "running" || (fate.kind === "uncharged" && mayYetBeAdmitted);
  return { kind: isRunning ? "running" : "dead" };
}

function stillRunning({ claimedAt }: Claim): never {
  const message = "A request with this Idempotency-Key is still running. Send it again to get its reply.";
  const retryAfter = String(retryAfterSeconds(Date.now() - claimedAt));
  return fail("idempotency_in_progress", message, { retryAfter, billing: "This one was not charged." });
}
