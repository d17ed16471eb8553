import { MINUTE_MS } from "../../core/time.ts";
import { markTransaction, openBefore, reopenFrom, signedFrom } from "../../db/queries/transactions.ts";
import type { Signatory } from "./sign.ts";

const TRANSACTIONS_A_RUN = 500;
/** A node can count a transaction before it gives its receipt. */
const RECEIPT_PATIENCE_MS = 10 * MINUTE_MS;

export async function follow(signatory: Signatory): Promise<Record<string, number>> {
  const { db, node, sender } = signatory;
  const counts = { broadcast: 0, succeeded: 0, reverted: 0, displaced: 0 };
  const [mined, finalBlock] = await Promise.all([node.nonceOf(sender, "latest"), node.finalBlock()]);
  await reopenFrom(db, signatory, mined);
  // A page of their own, since on a busy wallet those that only await finality would fill it.
  for (const { signed } of await signedFrom(db, signatory, mined, TRANSACTIONS_A_RUN)) {
    if (signed) await node.broadcast(signed);
    counts.broadcast++;
  }
  const open = await openBefore(db, signatory, mined, TRANSACTIONS_A_RUN);
  let firstUnfinal = Infinity;
  for (const { id, nonce, hash, status, createdAt } of open) {
    if (nonce === null || hash === null || nonce >= firstUnfinal) continue;
    const receipt = await node.receipt(hash);
    if (receipt && receipt.blockNumber > finalBlock) firstUnfinal = nonce;
    else if (receipt || (status === "signed" && Date.now() > createdAt + RECEIPT_PATIENCE_MS)) {
      const next = !receipt ? "displaced" : receipt.status === "success" ? "succeeded" : "reverted";
      await markTransaction(db, id, next);
      counts[next]++;
    }
  }
  return counts;
}
