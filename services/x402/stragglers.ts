import { HOUR_MS, MINUTE_MS } from "../../core/time.ts";
import type { PaymentRow } from "../../db/queries/payments.ts";
import { findTransaction, voidTransaction } from "../../db/queries/transactions.ts";
import { findRecorded } from "../../db/queries/transfers.ts";
import type { Chain } from "../chain/chain.ts";
import type { Context } from "../context.ts";
import { conclude, giveUp } from "./settle.ts";

/** Until then a payment's own request is waiting for it. */
export const STRAGGLING_MS = 2 * MINUTE_MS;
/** After this, a payment for which nothing has been signed never will be, and one that was handed on is given up. */
const GIVE_UP_MS = HOUR_MS;

/**
 * Finds what became of a payment whose request died or stopped waiting. To give up loses nobody anything:
 * whatever reaches the treasury later is credited by the indexer.
 */
export async function chase(
  ctx: Context,
  chain: Chain,
  claim: PaymentRow,
): Promise<"settled" | "failed" | "waiting"> {
  const { db } = ctx;
  const isOld = Date.now() > claim.createdAt + GIVE_UP_MS;
  if (isOld) await voidTransaction(db, claim.id, Date.now());
  const [[recorded], ours] = await Promise.all([findRecorded(db, [claim.id]), findTransaction(db, claim.id)]);
  const indexed = recorded?.transfer.status === "orphaned" ? null : recorded?.transfer.txHash;
  const hash = indexed ?? ours?.hash ?? claim.txHash;
  const receipt = hash && (await chain.node.receipt(hash));
  if (receipt) return (await conclude(ctx, chain, claim, receipt)).kind === "settled" ? "settled" : "failed";
  if (!isOld || ours?.status === "signed") return "waiting";
  await giveUp(ctx, claim);
  return "failed";
}
