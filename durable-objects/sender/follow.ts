import { MINUTE_MS } from "../../core/time.ts";
import { markTransaction, openTransactions, reopenFrom } from "../../db/queries/transactions.ts";
import type { Signatory } from "./sign.ts";

const TRANSACTIONS_A_RUN = 500;
/** A node can count a transaction before it gives its receipt. */
const RECEIPT_PATIENCE_MS = 10 * MINUTE_MS;

export async function follow(signatory: Signatory): Promise<Record<string, number>> {
  const { db, node, sender } = signatory;
  const counts = { broadcast: 0, succeeded: 0, reverted: 0, displaced: 0 };
  const [mined, finalBlock] = await Promise.all([node.nonceOf(sender, "latest"), node.finalBlock()]);
  await reopenFrom(db, signatory, mined);
  const open = await openTransactions(db, signatory, TRANSACTIONS_A_RUN);
  let firstUnfinal = Infinity;
  for (const { id, nonce, hash, signed, status, createdAt } of open) {
    if (nonce === null || hash === null || signed === null) continue;
    if (nonce >= mined) {
      // A displaced one may have been cancelled.
      if (status !== "signed") continue;
      await node.broadcast(signed);
      counts.broadcast++;
    } else if (nonce < firstUnfinal) {
      const receipt = await node.receipt(hash);
      if (receipt && receipt.blockNumber > finalBlock) firstUnfinal = nonce;
      else if (receipt || (status === "signed" && Date.now() > createdAt + RECEIPT_PATIENCE_MS)) {
        const next = !receipt ? "displaced" : receipt.status === "success" ? "succeeded" : "reverted";
        await markTransaction(db, id, next);
        counts[next]++;
      }
    }
  }
  return counts;
}
