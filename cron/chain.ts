import { venueOf } from "../core/chain/variables.ts";
import { claimedPayments } from "../db/queries/payments.ts";
import { openPayouts } from "../db/queries/payouts.ts";
import { recordAnchors } from "../services/anchors/on-chain.ts";
import { type Chain, openChain } from "../services/chain/chain.ts";
import { followTransactions } from "../services/chain/senders.ts";
import type { Context } from "../services/context.ts";
import { indexTransfers } from "../services/deposits/indexer.ts";
import { advance } from "../services/payouts/advance.ts";
import { chase, STRAGGLING_MS } from "../services/x402/stragglers.ts";
import { addSteps, type Job, type Step, visitEach } from "./job.ts";

const ROWS_A_STEP = 100;

/** A job that does nothing on a gateway without a chain. */
export function chainJob(
  name: string,
  step: (ctx: Context, chain: Chain, cursor: string) => Promise<Step>,
): Job {
  return {
    name,
    step: async (ctx, cursor) =>
      venueOf(ctx.config) ? step(ctx, await openChain(ctx), cursor ?? "") : { counts: {}, cursor: null },
  };
}

/** The chain's own cursor says where to go on from, so the job's says only that there is more. */
export const deposits = chainJob("deposits", async (ctx, chain) => {
  const { hasMore, ...outcome } = await indexTransfers(ctx, chain);
  return { ...outcome, cursor: hasMore ? "more" : null };
});

export const payments = chainJob("payments", async (ctx, chain, cursor) => {
  const followed = { counts: await followTransactions(ctx, "relay"), cursor: null };
  const claims = await claimedPayments(ctx.db, chain.scope, Date.now() - STRAGGLING_MS, cursor, ROWS_A_STEP);
  return addSteps(
    followed,
    await visitEach("payments", claims, ROWS_A_STEP, (claim) => chase(ctx, chain, claim)),
  );
});

export const payouts = chainJob("payouts", async (ctx, chain, cursor) => {
  const followed = { counts: await followTransactions(ctx, "treasury"), cursor: null };
  const open = await openPayouts(ctx.db, chain.scope, cursor, ROWS_A_STEP);
  const advanced = await visitEach("payouts", open, ROWS_A_STEP, async (payout) => {
    const { status, delay } = await advance(ctx, chain, payout);
    return delay ?? status;
  });
  return addSteps(followed, advanced);
});

export const chainAnchors = chainJob("chain-anchors", async (ctx): Promise<Step> => {
  const contract = ctx.config.CHAIN_ANCHORS;
  if (!contract) return { counts: {}, cursor: null };
  const { sent, hasMore, obstacle } = await recordAnchors(ctx, contract);
  return { counts: { sent }, cursor: hasMore ? "more" : null, failure: obstacle };
});
