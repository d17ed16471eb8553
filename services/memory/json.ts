import { parseJsonBody } from "../../core/json/parse.ts";
import type { Context } from "../context.ts";

/** Parses a caller's JSON if there is room for it, and counts it until the work has ended. */
export async function withJsonBody<Result>(
  ctx: Context,
  bytes: Uint8Array,
  work: (json: unknown) => Promise<Result>,
): Promise<Result> {
  const claim = ctx.memory.claim();
  try {
    return await work(parseJsonBody(bytes, "body", (heapBytes) => claim.take(heapBytes)));
  } finally {
    claim.release();
  }
}
