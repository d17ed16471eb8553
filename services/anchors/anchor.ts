import { WaybillError } from "../../core/errors.ts";
import { buildTree } from "../../core/tlog/tiles.ts";
import { countWaiting, placeLeaves, readWaiting, type Waiting } from "../../db/queries/anchors.ts";
import { saveTiles } from "../../db/queries/tlog.ts";
import type { Context } from "../context.ts";
import { drawDecoys, hasPrivateLanes } from "../lanes/counts.ts";
import { appendToLog } from "../tlog/append.ts";

/** About 600 KB from Postgres and 400 KB back, and a path of 13 hashes. */
const LEAVES_AN_ANCHOR = 8192;
/** Four million receipts, in about 2,000 subrequests. */
const ANCHORS_A_RUN = 500;

/** Anchors the queue up to a turn, until the deadline. `backlog` is what it left of that. */
export async function anchorWaiting(ctx: Context, throughTurn: number, deadline: number) {
  const counts = { anchors: 0, receipts: 0 };
  const hidesCount = await hasPrivateLanes(ctx);
  for (let tries = 0; tries < ANCHORS_A_RUN && Date.now() < deadline; tries++) {
    const decoys = hidesCount ? drawDecoys() : [];
    // A run with no anchor would be an exact count of zero.
    const mayBeAllDecoys = counts.anchors === 0 && decoys.length > 0;
    const added = await addAnchor(ctx, throughTurn, decoys, mayBeAllDecoys).catch(ifOvertaken);
    if (added === null) continue;
    if (added.anchors === 0) return { counts, backlog: 0 };
    counts.anchors++;
    counts.receipts += added.receipts;
  }
  return { counts, backlog: await countWaiting(ctx.db, throughTurn) };
}

/** A full anchor has decoys too, or a caller could subtract its own receipts from the size and count the rest. */
async function addAnchor(ctx: Context, throughTurn: number, decoys: string[], mayBeAllDecoys: boolean) {
  const { db } = ctx;
  let waiting: Waiting[] = [];
  const entries = await appendToLog(ctx, async (index) => {
    waiting = await readWaiting(db, throughTurn, LEAVES_AN_ANCHOR - decoys.length);
    if (waiting.length === 0 && !mayBeAllDecoys) return { entries: [] };
    // Sorted, so that two places do not show how many calls came between.
    const leaves = [...waiting.map(({ leafHash }) => leafHash), ...decoys].sort();
    const { root, tiles } = buildTree(leaves.map((leaf) => Uint8Array.fromHex(leaf)));
    return {
      entries: [{ kind: "anchor", sha256: root.toHex(), size: leaves.length }],
      also: [saveTiles(db, root.toHex(), tiles), placeLeaves(db, index, waiting, decoys)],
    };
  });
  return { anchors: entries.length, receipts: waiting.length };
}

/** A run that overlaps this one can stay ahead for many anchors. The work is being done, so that is no failure. */
function ifOvertaken(error: unknown): null {
  if (error instanceof WaybillError && error.problem.type === "conflict") return null;
  throw error;
}
