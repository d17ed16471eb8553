import type { ModelRequest } from "../../core/calls/request.ts";
import { WaybillError } from "../../core/errors.ts";
import { MAX_REPLAYED_STREAM_BYTES } from "../../core/limits.ts";
import { shapingIdentity } from "../../core/shaping/shape.ts";
import type { Order } from "../calls/pipeline.ts";
import type { Context } from "../context.ts";
import { currentShaping } from "../shaping/current.ts";
import type { Claim } from "./api.ts";
import type { Claimed } from "./claim.ts";
import type { GuardedKey, Head } from "./guarded-key.ts";

const REPLAYED = { "idempotent-replayed": "true" };

interface Retry extends Pick<Order, "client" | "payer"> {
  request: ModelRequest;
}

/** The first reply again. `charged` is the account's receipt for it, where the Guard has not been told of the charge. */
export async function replay(ctx: Context, paid: Claimed & { kind: "paid" }, retry: Retry) {
  const { key, claim, receipt: charged } = paid;
  const head = claim.parts > 0 ? await key.head(claim.callId) : null;
  const receipt = charged ?? head?.receipt ?? "";
  if (head?.receipt !== receipt) return receiptAlone(retry, claim, receipt, "could not be stored", {});
  if (head.refusal) throw new WaybillError({ ...head.refusal, headers: { ...head.headers, ...REPLAYED } });
  // To run it again would be a second charge, which the key was sent to prevent.
  if (!(await isShapedAlike(ctx, key, head, retry))) {
    const cause =
      "was made under aliases, defaults or guardrails that have changed since, and is not given again";
    return receiptAlone(retry, claim, receipt, cause, {});
  }
  if (claim.parts > 1) return new Response(key.body(claim), { headers: { ...head.headers, ...REPLAYED } });
  const cause = `was a stream of more than ${MAX_REPLAYED_STREAM_BYTES / 1024 / 1024} MB, and was not stored`;
  return receiptAlone(retry, claim, receipt, cause, head.headers);
}

async function isShapedAlike(
  ctx: Context,
  key: GuardedKey,
  head: Head,
  { payer, request }: Retry,
): Promise<boolean> {
  const { settings, line } = await currentShaping(ctx, payer);
  try {
    const identity = shapingIdentity(request, settings, line);
    return head.shapedBy === (identity && key.fingerprint(identity));
  } catch (error) {
    // Its route or its preset has gone.
    if (error instanceof WaybillError) return false;
    throw error;
  }
}

/** With an error, so that no client takes it for an empty answer. */
function receiptAlone(
  { client, request }: Retry,
  { callId, claimedAt }: Claim,
  receipt: string,
  cause: string,
  firstHeaders: Record<string, string>,
): Response {
  const problem = {
    type: "reply_not_kept",
    message: `This request has been served, but its reply ${cause}. X-Receipt has its receipt. To run it again, use a new Idempotency-Key.`,
    billing: "The first request was charged, and this one was not.",
    metadata: { generation_id: callId },
    headers: { ...REPLAYED, "x-receipt-id": callId, "x-receipt": receipt },
  } as const;
  if (!request.stream) throw new WaybillError(problem);
  const label = { id: callId, createdAt: claimedAt, model: request.models[0] ?? "", provider: null };
  return new Response(client.writeStream(request, label).error(problem, receipt), {
    headers: {
      "content-type": client.streamType,
      "cache-control": "no-store",
      ...firstHeaders,
      ...problem.headers,
    },
  });
}
