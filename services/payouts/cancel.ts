import { OPERATOR } from "../../core/account/journal.ts";
import { fail } from "../../core/errors.ts";
import { cancelPayout, findPayout, type PayoutRow } from "../../db/queries/payouts.ts";
import { findTransaction } from "../../db/queries/transactions.ts";
import { readCursor } from "../../db/queries/transfers.ts";
import { openChain } from "../chain/chain.ts";
import type { Context } from "../context.ts";
import { afterEnd } from "./advance.ts";

/** The money goes back to its account, or is owed to its payee again. */
export async function cancel(ctx: Context, id: string): Promise<PayoutRow> {
  const payout =
    (await findPayout(ctx.db, id)) ??
    fail("not_found", "There is no such payout. GET /admin/payouts lists them.");
  const event = {
    at: Date.now(),
    actor: OPERATOR,
    action: "payout.cancelled",
    subject: id,
    details: {},
  } as const;
  if (payout.status === "queued" || payout.status === "sent") {
    await requireNonceSpent(ctx, id);
    await cancelPayout(ctx.db, payout, event);
  }
  const ended = await findPayout(ctx.db, id);
  if (ended?.status !== "cancelled")
    fail(
      "conflict",
      "Only a payout that is waiting to be signed, or whose transaction was displaced and moved nothing, can be cancelled.",
    );
  await afterEnd(ctx, ended);
  return ended;
}

/**
 * Once a displaced transaction's nonce is spent in a final block that has been read, either its transfer
 * is on record or it can never land. Before that, giving the money back could pay it twice.
 */
async function requireNonceSpent(ctx: Context, id: string): Promise<void> {
  const transaction = await findTransaction(ctx.db, id);
  if (transaction?.status !== "displaced" || !transaction.sender || transaction.nonce === null) return;
  const { node, scope } = await openChain(ctx);
  const cursor = await readCursor(ctx.db, scope);
  if (cursor && (await node.nonceOf(transaction.sender, cursor.block)) > transaction.nonce) return;
  fail(
    "conflict",
    "This payout can still land, or has and is not yet on record. Try again once the block that used its nonce is final and has been read.",
  );
}
