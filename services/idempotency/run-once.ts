import type { Order } from "../calls/pipeline.ts";
import type { Context } from "../context.ts";
import { withJsonBody } from "../memory/json.ts";
import { type Claimant, claimKey } from "./claim.ts";
import { runClaimed } from "./first-call.ts";
import { replay } from "./replay.ts";

export interface Retriable extends Pick<Claimant, "caller" | "idempotencyKey"> {
  /** The route's path. The same body at another is another request. */
  route: string;
}

/** Runs a call, unless its idempotency key has paid for one already. */
export function runOnce(ctx: Context, order: Order, retriable: Retriable): Promise<Response> {
  const reply = claimAndRun(ctx, order, retriable);
  // The platform stops a request whose caller has left, and that must not leave a key claimed.
  ctx.background("idempotency", Promise.allSettled([reply]));
  return reply;
}

async function claimAndRun(ctx: Context, order: Order, { route, ...claimant }: Retriable) {
  // A retry is another span of the caller's, and still the same request.
  const { traceparent: _, ...headers } = order.headers ?? {};
  const claimed = await withJsonBody(ctx, order.body, (json) =>
    claimKey(ctx, { ...claimant, request: [route, headers, json] }),
  );
  return claimed.kind === "first"
    ? runClaimed(ctx, claimed.key, claimed.callId, order)
    : replay(ctx, claimed, order);
}
