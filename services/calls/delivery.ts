import { MINUTE_MS } from "../../core/time.ts";
import { within } from "../within.ts";

/** A larger reply is sent in pieces of this size, and its caller has this long for each. */
export const DELIVERY_BYTES = 1024 * 1024;
const DELIVERY_MS = 2 * MINUTE_MS;

/** Sends the last of a body and closes it. A caller that stops reading is cut off, or it would keep its call's memory. */
export async function writeToEnd(
  bytes: Uint8Array,
  writer: WritableStreamDefaultWriter<Uint8Array>,
): Promise<void> {
  try {
    for (let at = 0; at < bytes.length; at += DELIVERY_BYTES) {
      const written = await within(DELIVERY_MS, writer.write(bytes.subarray(at, at + DELIVERY_BYTES)));
      if (written === null) return void writer.abort().catch(() => null);
    }
    await writer.close();
  } catch {
    // The caller has left, which is no failure of ours.
  }
}
