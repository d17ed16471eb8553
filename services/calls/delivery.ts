import { MINUTE_MS } from "../../core/time.ts";
import type { Context } from "../context.ts";
import { within } from "../within.ts";

/** A larger reply is sent in pieces of this size, and its caller has this long for each. */
const DELIVERY_BYTES = 1024 * 1024;
const DELIVERY_MS = 2 * MINUTE_MS;

/** The body for a whole reply. A large one is counted until its caller has read it. */
export function countedBody(
  ctx: Context,
  bytes: Uint8Array,
  onEnd?: () => void,
): Uint8Array | ReadableStream<Uint8Array> {
  // Work that no caller waits for takes its reply from its keeper, and would never read this.
  if (bytes.length <= DELIVERY_BYTES || !ctx.memory.hasCaller) {
    onEnd?.();
    return bytes;
  }
  const claim = ctx.memory.claim();
  claim.set(bytes.length);
  const { readable, writable } = new FixedLengthStream(bytes.length);
  const delivery = writeToEnd(bytes, writable.getWriter()).finally(() => {
    claim.release();
    onEnd?.();
  });
  ctx.background("delivery", delivery);
  return readable;
}

/** Sends the last of a body and closes it. A caller that stops reading is cut off, or it would keep its call's memory. */
export async function writeToEnd(
  last: Uint8Array | AsyncIterable<Uint8Array>,
  writer: WritableStreamDefaultWriter<Uint8Array>,
): Promise<void> {
  try {
    for await (const bytes of last instanceof Uint8Array ? [last] : last) {
      for (let at = 0; at < bytes.length; at += DELIVERY_BYTES) {
        const written = await within(DELIVERY_MS, writer.write(bytes.subarray(at, at + DELIVERY_BYTES)));
        if (written === null) return void writer.abort().catch(() => null);
      }
    }
    await writer.close();
  } catch {
    // The caller has left, or was cut off where the pieces come from. Neither is a failure of ours.
    writer.abort().catch(() => null);
  }
}
