import type { Path } from "../../core/proofs/formats.ts";
import type { Context } from "../context.ts";

/** By call id, for those of these receipts that are anchored. */
export async function anchorPaths(_ctx: Context, _callIds: string[]): Promise<Map<string, Path>> {
  return new Map();
}
