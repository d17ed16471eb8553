import { SECOND_MS } from "../../core/time.ts";
import { piecesOf } from "../../services/bytes.ts";
import { writeToEnd } from "../../services/calls/delivery.ts";
import type { Context } from "../../services/context.ts";
import { within } from "../../services/within.ts";

/** As for a stream: long enough for most failures to get their true status. */
const HOLD_STATUS_MS = 10 * SECOND_MS;
const KEEP_ALIVE_MS = SECOND_MS;
/** JSON may start with any amount of it. */
const WHITE_SPACE = new TextEncoder().encode("\n");

/**
 * The platform notices that a caller has left only when we write to it. So a reply that is slow goes out with
 * status 200 and white space, and its JSON follows, even if that is an error. `reply` must not reject.
 */
export async function whileCallerStays(
  ctx: Context,
  reply: Promise<Response>,
  departure: AbortController,
): Promise<Response> {
  const soon = await within(HOLD_STATUS_MS, reply);
  if (soon) return soon;
  const { readable, writable } = new IdentityTransformStream();
  const writer = writable.getWriter();
  const keepAlive = () => void writer.write(WHITE_SPACE).catch(() => departure.abort());
  const timer = setInterval(keepAlive, KEEP_ALIVE_MS);
  keepAlive();
  async function finish() {
    const whole = await reply.finally(() => clearInterval(timer));
    // A large reply counts as memory only until it has been read, so it is read at the caller's pace.
    await writeToEnd(piecesOf(whole), writer);
    await whole.body?.cancel().catch(() => null);
  }
  ctx.background("legs", finish());
  // A proxy that compresses a reply also buffers it.
  const headers = { "content-type": "application/json", "cache-control": "no-store, no-transform" };
  return new Response(readable, { headers });
}
