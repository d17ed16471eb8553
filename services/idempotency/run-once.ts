import type { Order } from "../calls/pipeline.ts";
import type { Context } from "../context.ts";
import { withJsonBody } from "../memory/json.ts";
import { toTheEnd } from "../to-the-end.ts";
import { type Claimant, claimKey } from "./claim.ts";
import { runClaimed } from "./first-call.ts";
import { replay } from "./replay.ts";

interface Retriable extends Pick<Claimant, "caller" | "idempotencyKey"> {
  /** The route's path. The same body at another is another request. */
  route: string;
}

/** Runs a call, unless its idempotency key has paid for one already. */
export function runOnce(ctx: Context, order: Order, retriable: Retriable): Promise<Response> {
  // A caller that leaves must not leave a key claimed.
  return toTheEnd(ctx, "idempotency", claimAndRun(ctx, order, retriable));
}

async function claimAndRun(ctx: Context, order: Order, { route, ...claimant }: Retriable) {
  // A retry is another span of the caller's, and still the same request.
  const { traceparent: _, ...headers } = order.headers ?? {};
  const outcome = await withJsonBody(ctx, order.body, async (json) => {
    const claimed = await claimKey(ctx, { ...claimant, request: [route, headers, json] });
    if (claimed.kind === "first") return claimed;
    return replay(ctx, claimed, { ...order, request: order.client.parse(json, headers) });
  });
  return outcome instanceof Response ? outcome : runClaimed(ctx, outcome.key, outcome.callId, order);
}
