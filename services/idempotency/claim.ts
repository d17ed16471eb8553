import { fail } from "../../core/errors.ts";
import { checkIdempotencyKey, retryAfterSeconds, sameSpelling } from "../../core/idempotency/rules.ts";
import { SECOND_MS } from "../../core/time.ts";
import { fateOf, newCallId } from "../calls/keeper.ts";
import type { Context } from "../context.ts";
import type { KeyBearer } from "../keys/api-keys.ts";
import { authorize } from "../keys/pass.ts";
import type { Claim } from "./api.ts";
import { GuardedKey } from "./guarded-key.ts";

/** A call with a claim and no hold may be on its way to ADMIT. After this long, it is taken to have died. */
const ADMISSION_MS = 30 * SECOND_MS;

export interface Claimant {
  caller: KeyBearer;
  idempotencyKey: string;
  /** All that makes two requests the same, as JSON. */
  request: unknown;
  /** For work that knows more than the account does of whether its call has ended. */
  isRunning?(callId: string): Promise<boolean>;
}

export type Claimed =
  /** The call must be made under this id. */
  | { kind: "first"; key: GuardedKey; callId: string }
  /** `receipt` is the account's, where the Guard has not been told of the charge. */
  | { kind: "paid"; key: GuardedKey; claim: Claim; receipt: string | null };

type Standing = { kind: "running" | "dead" } | { kind: "charged"; receipt: string | null };

/** Takes an idempotency key, or finds the call that it has paid for. Throws if that is running, or was another. */
export async function claimKey(ctx: Context, claimant: Claimant): Promise<Claimed> {
  const { caller, idempotencyKey, request } = claimant;
  checkIdempotencyKey(idempotencyKey);
  const key = new GuardedKey(ctx, caller, idempotencyKey);
  const fingerprint = key.fingerprint(sameSpelling(request));
  const callId = newCallId();
  const claim = await key.claim(callId, fingerprint, null);
  if (claim.callId === callId) return { kind: "first", key, callId };

  // No ADMIT follows, and a key that has been revoked must not read old replies.
  await authorize(ctx, caller, "call");
  const standing = await standingOf(ctx, claimant, claim);
  if (standing.kind === "dead") {
    const next = await key.claim(callId, fingerprint, claim);
    return next.callId === callId ? { kind: "first", key, callId } : stillRunning(next);
  }
  if (claim.fingerprint !== fingerprint) {
    const message =
      "This Idempotency-Key was used with a different request in the last 24 hours. Use a new key for each request.";
    fail("idempotency_key_reused", message, { param: "Idempotency-Key" });
  }
  if (standing.kind !== "charged") return stillRunning(claim);
  // The call may have stored its reply since we first looked.
  const latest = claim.isConfirmed ? claim : await key.read();
  if (latest?.callId !== claim.callId) return stillRunning(claim);
  return { kind: "paid", key, claim: latest, receipt: standing.receipt };
}

async function standingOf(ctx: Context, { caller, isRunning }: Claimant, claim: Claim): Promise<Standing> {
  if (claim.isConfirmed) return { kind: "charged", receipt: null };
  if (await isRunning?.(claim.callId)) return { kind: "running" };
  const fate = await fateOf(ctx, caller.accountId, claim.callId);
  if (fate.kind === "charged") return fate;
  const mayYetBeAdmitted = claim.parts === 0 && Date.now() - claim.claimedAt < ADMISSION_MS;
  const isAlive = fate.kind === "running" || (fate.kind === "uncharged" && mayYetBeAdmitted);
  return { kind: isAlive ? "running" : "dead" };
}

function stillRunning({ claimedAt }: Claim): never {
  const message = "A request with this Idempotency-Key is still running. Send it again to get its reply.";
  const retryAfter = String(retryAfterSeconds(Date.now() - claimedAt));
  return fail("idempotency_in_progress", message, { retryAfter, billing: "This one was not charged." });
}
