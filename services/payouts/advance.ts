import { endFunding, endPayout, findPayout, noteProgress, type PayoutRow } from "../../db/queries/payouts.ts";
import { arePayoutsHeld } from "../../db/queries/restores.ts";
import { findTransaction, type TransactionRow } from "../../db/queries/transactions.ts";
import { postDue } from "../accounts/client.ts";
import type { Chain } from "../chain/chain.ts";
import { sendTransaction } from "../chain/senders.ts";
import type { Context } from "../context.ts";
import { deliverSoon } from "../notices/dispatch.ts";
import { screen } from "./screening.ts";

/** Takes a payout's amount out of its account, or refuses it. */
export async function fund(ctx: Context, payout: PayoutRow): Promise<PayoutRow> {
  if (payout.status !== "funding" || payout.accountId === null) return payout;
  await postDue(ctx, payout.accountId);
  await endFunding(ctx.db, payout.id);
  return (await findPayout(ctx.db, payout.id)) ?? payout;
}

/** Takes a payout as far as it can go now. Its id is its transaction's, so any number of these pay once. */
export async function advance(ctx: Context, chain: Chain, ordered: PayoutRow): Promise<PayoutRow> {
  const payout = await fund(ctx, ordered);
  if (payout.status !== "queued" && payout.status !== "sent") return payout;
  const transaction = await findTransaction(ctx.db, payout.id);
  await (transaction ? track(ctx, chain, payout, transaction) : send(ctx, chain, payout));
  return (await findPayout(ctx.db, payout.id)) ?? payout;
}

async function send(ctx: Context, { erc20 }: Chain, { id, wallet, amountPico }: PayoutRow): Promise<void> {
  if (await arePayoutsHeld(ctx.db)) return noteProgress(ctx.db, id, { delay: "restored" });
  const screening = await screen(ctx, wallet);
  if (screening !== "clear") return noteProgress(ctx.db, id, { delay: screening });
  const dispatch = await sendTransaction(ctx, "treasury", id, erc20.transfer(wallet, amountPico));
  if (dispatch.kind === "signed")
    await noteProgress(ctx.db, id, { status: "sent", txHash: dispatch.hash, delay: null });
  if (dispatch.kind === "deferred") await noteProgress(ctx.db, id, { delay: dispatch.obstacle });
}

/** A displaced transaction may only be one whose receipt the node has lost, so it waits for the operator. */
async function track(
  ctx: Context,
  chain: Chain,
  payout: PayoutRow,
  { status, hash }: TransactionRow,
): Promise<void> {
  if (status === "signed" || status === "displaced") {
    const delay = status === "displaced" ? status : null;
    const isNews = payout.txHash !== hash || payout.delay !== delay;
    return isNews ? noteProgress(ctx.db, payout.id, { status: "sent", txHash: hash, delay }) : undefined;
  }
  const receipt = status === "succeeded" && hash ? await chain.node.receipt(hash) : null;
  // A token may answer false, where most would revert.
  const movedNothing = receipt !== null && chain.erc20.transfersIn(receipt).length === 0;
  await noteProgress(ctx.db, payout.id, { txHash: hash });
  await endPayout(ctx.db, payout, status === "succeeded" && !movedNothing ? "paid" : "failed", Date.now());
  await afterEnd(ctx, payout);
}

export async function afterEnd(ctx: Context, { accountId }: PayoutRow): Promise<void> {
  if (accountId === null) return;
  await postDue(ctx, accountId);
  deliverSoon(ctx, accountId);
}
