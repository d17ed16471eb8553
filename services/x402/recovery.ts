import { fail } from "../../core/errors.ts";
import { CLAIM_LIFETIME_MS } from "../../core/idempotency/rules.ts";
import { MAX_REPLAYED_STREAM_BYTES } from "../../core/limits.ts";
import { type Recovery, recoveryMessage } from "../../core/x402/headers.ts";
import { insertDataKey } from "../../db/queries/data-keys.ts";
import { findPayment } from "../../db/queries/payments.ts";
import { fateOf } from "../calls/keeper.ts";
import type { Chain } from "../chain/chain.ts";
import type { Context } from "../context.ts";
import { GuardedKey } from "../idempotency/guarded-key.ts";
import { newDataKey, openDataKey } from "../keyring/data-keys.ts";
import { Sealer } from "../keyring/sealer.ts";
import { ADMISSION_MS, type CallPayment } from "./payer.ts";
import type { Unpaid } from "./quotes.ts";
import { idOf } from "./verify.ts";

/** The answer opens only with its data key, which expires, and the request, which we do not keep. */
function guardOf(ctx: Context, id: string, dataKey: Sealer, { path, requestSha256 }: Unpaid): GuardedKey {
  const secret = dataKey.digest(path, requestSha256);
  return new GuardedKey(ctx, { sealer: (purpose) => new Sealer(secret, purpose) }, id);
}

/** Makes the place in which a paid call leaves its answer. */
export async function keepAnswerOf(
  ctx: Context,
  { id, callId }: CallPayment,
  unpaid: Unpaid,
): Promise<GuardedKey> {
  const { row, sealer } = newDataKey(ctx, id, Date.now() + CLAIM_LIFETIME_MS);
  const guard = guardOf(ctx, id, sealer, unpaid);
  await Promise.all([insertDataKey(ctx.db, row), guard.claim(callId, "", null)]);
  return guard;
}

function nothingKept(): never {
  const message =
    "No answer is kept for that payment and these very bytes. One is kept for 24 hours, and a payment whose call was not served is refunded.";
  return fail("not_found", message, { billing: "This request was not charged." });
}

export async function recoverAnswer(
  ctx: Context,
  chain: Chain,
  unpaid: Unpaid,
  recovery: Recovery,
): Promise<Response> {
  const { payer, nonce, signature } = recovery;
  const message = recoveryMessage({ ...unpaid, payTo: chain.treasury, nonce });
  if (!(await chain.node.isSignedBy(payer, message, signature))) {
    const cause =
      "PAYMENT-RECOVERY is not signed by its payer for this request. Sign the text in error.metadata.message.";
    fail("invalid_signature", cause, { metadata: { message } });
  }
  const id = idOf(chain, { from: payer, nonce });
  const [payment, dataKey] = await Promise.all([findPayment(ctx.db, id), openDataKey(ctx, id)]);
  if (!payment?.accountId || !payment.callId || !dataKey) return nothingKept();
  const guard = guardOf(ctx, id, dataKey, unpaid);
  const first = (await guard.read()) ?? nothingKept();

  const fate = first.isConfirmed ? null : await fateOf(ctx, payment.accountId, payment.callId);
  const mayYetRun = fate?.kind === "uncharged" && Date.now() < payment.createdAt + ADMISSION_MS;
  if (fate?.kind === "running" || mayYetRun)
    fail("idempotency_in_progress", "The call is still running. Ask again.", {
      retryAfter: "2",
      billing: "This request was not charged.",
    });
  if (fate && fate.kind !== "charged") return nothingKept();

  const claim = (fate ? await guard.read() : first) ?? nothingKept();
  const head = claim.parts > 0 ? await guard.head(claim.callId) : null;
  const receipt = fate?.receipt ?? head?.receipt ?? "";
  if (head?.receipt === receipt && claim.parts > 1)
    return new Response(guard.body(claim), { headers: { ...head.headers, "payment-recovered": "true" } });
  const cause = `The call was served, but its answer could not be stored, or was a stream of more than ${MAX_REPLAYED_STREAM_BYTES / 1024 / 1024} MB. X-Receipt has its receipt.`;
  const headers = { "x-receipt-id": claim.callId, "x-receipt": receipt };
  return fail("reply_not_kept", cause, {
    headers,
    billing: "The first request was charged, and this one was not.",
  });
}
