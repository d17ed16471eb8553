import type { Path } from "../../core/proofs/formats.ts";
import { findPlaces } from "../../db/queries/anchors.ts";
import type { Context } from "../context.ts";
import { withPaths } from "../tlog/trees.ts";

/** By call id, for those of these receipts that are anchored. */
export async function anchorPaths(ctx: Context, callIds: string[]): Promise<Map<string, Path>> {
  const paths = await withPaths(ctx, await findPlaces(ctx.db, callIds));
  return new Map(paths.map(({ id, leafHash: _, ...path }) => [id, path]));
}
