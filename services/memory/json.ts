import { fail } from "../../core/errors.ts";
import { parseJsonBody } from "../../core/json/parse.ts";
import type { Context } from "../context.ts";

/** Parses a caller's JSON if there is room for it, and counts it until the work has ended. */
export async function withJsonBody<Result>(
  ctx: Context,
  bytes: Uint8Array,
  work: (json: unknown) => Promise<Result>,
  maxHeapBytes = Infinity,
): Promise<Result> {
  const claim = ctx.memory.claim();
  function makeRoom(heapBytes: number): void {
    if (heapBytes > maxHeapBytes)
      fail(
        "body_too_large",
        `Once parsed, the body is over this route's limit of ${maxHeapBytes / 1024 / 1024} MB. Send fewer objects and values.`,
      );
    claim.take(heapBytes);
  }
  try {
    return await work(parseJsonBody(bytes, "body", makeRoom));
  } finally {
    claim.release();
  }
}
