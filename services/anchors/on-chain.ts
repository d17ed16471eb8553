import type { Hex } from "../../core/chain/values.ts";
import { DAY_MS } from "../../core/time.ts";
import { unrecordedAnchors } from "../../db/queries/anchors.ts";
import type { Obstacle } from "../chain/api.ts";
import { sendTransaction } from "../chain/senders.ts";
import type { Context } from "../context.ts";

/** So a new contract costs the gas of a week's anchors, and not of the whole log's. */
const MAX_AGE_MS = 7 * DAY_MS;
const ANCHORS_A_STEP = 50;

/** The first four bytes of the Keccak-256 of `record(bytes32,uint256)`. Its arguments follow as two words. */
const RECORD = "0x0f5bcc72";

/** Sends the roots that the contract has not been sent, oldest first. */
export async function recordAnchors(
  ctx: Context,
  contract: Hex,
): Promise<{ sent: number; hasMore: boolean; obstacle?: Obstacle }> {
  const prefix = `anchor-${ctx.config.CHAIN_ID}-${contract}-`;
  const anchors = await unrecordedAnchors(ctx.db, prefix, Date.now() - MAX_AGE_MS, ANCHORS_A_STEP);
  for (const [sent, { position, root }] of anchors.entries()) {
    const data: Hex = `${RECORD}${root}${position.toString(16).padStart(64, "0")}`;
    const dispatch = await sendTransaction(ctx, "relay", prefix + position, { to: contract, data });
    if (dispatch.kind === "deferred") return { sent, hasMore: false, obstacle: dispatch.obstacle };
  }
  return { sent: anchors.length, hasMore: anchors.length === ANCHORS_A_STEP };
}
