import { WaybillError } from "../../core/errors.ts";
import { buildTree } from "../../core/tlog/tiles.ts";
import { countWaiting, placeLeaves, readWaiting, type Waiting } from "../../db/queries/anchors.ts";
import { saveTiles } from "../../db/queries/tlog.ts";
import type { Context } from "../context.ts";
import { appendToLog } from "../tlog/append.ts";

/** About 600 KB from Postgres and 400 KB back, and a path of 13 hashes. */
const RECEIPTS_AN_ANCHOR = 8192;
/** Four million receipts, in about 2,000 subrequests. */
const ANCHORS_A_RUN = 500;

/** Anchors the queue up to a turn, until the deadline. `backlog` is what it left of that. */
export async function anchorWaiting(ctx: Context, throughTurn: number, deadline: number) {
  const counts = { anchors: 0, receipts: 0 };
  for (let tries = 0; tries < ANCHORS_A_RUN && Date.now() < deadline; tries++) {
    const leaves = await addAnchor(ctx, throughTurn).catch(ifOvertaken);
    if (leaves === null) continue;
    if (leaves.length === 0) return { counts, backlog: 0 };
    counts.anchors++;
    counts.receipts += leaves.filter(({ isDecoy }) => !isDecoy).length;
  }
  return { counts, backlog: await countWaiting(ctx.db, throughTurn) };
}

/** Gives its leaves, which are none if nothing was waiting. */
async function addAnchor(ctx: Context, throughTurn: number): Promise<Waiting[]> {
  const { db } = ctx;
  let leaves: Waiting[] = [];
  await appendToLog(ctx, async (index) => {
    leaves = await readWaiting(db, throughTurn, RECEIPTS_AN_ANCHOR);
    if (leaves.length === 0) return { entries: [] };
    const { root, tiles } = buildTree(leaves.map(({ leafHash }) => Uint8Array.fromHex(leafHash)));
    return {
      entries: [{ kind: "anchor", sha256: root.toHex(), size: leaves.length }],
      also: [saveTiles(db, root.toHex(), tiles), placeLeaves(db, index, leaves)],
    };
  });
  return leaves;
}

/** A run that overlaps this one can stay ahead for many anchors. The work is being done, so that is no failure. */
function ifOvertaken(error: unknown): null {
  if (error instanceof WaybillError && error.problem.type === "conflict") return null;
  throw error;
}
