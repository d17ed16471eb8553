import { unissuedRefunds } from "../db/queries/refunds.ts";
import { tryPosting } from "../services/accounts/client.ts";
import { deliverSoon } from "../services/notices/dispatch.ts";
import { issueRefund } from "../services/refunds/issue.ts";
import { orderRefundPayout, owedToWallets } from "../services/refunds/send.ts";
import { closeUncharged, findUncharged } from "../services/refunds/unserved.ts";
import { chainJob } from "./chain.ts";
import { addSteps, type Job, visitEach } from "./job.ts";

const REFUNDS_A_STEP = 500;
/** For rows that each run takes from the start, with no cursor. */
const ONE_PAGE = Infinity;

/** An account ships a call's refund with the call. This signs it, and has it credited. */
export const refunds: Job = {
  name: "refunds",
  async step(ctx, cursor) {
    const uncharged = await findUncharged(ctx);
    const found = await visitEach("refunds", uncharged, ONE_PAGE, (call) => closeUncharged(ctx, call));
    const due = await unissuedRefunds(ctx.db, cursor ?? "", REFUNDS_A_STEP);
    const issued = await visitEach("refunds", due, REFUNDS_A_STEP, (refund) =>
      issueRefund(ctx, refund).then(() => "issued"),
    );
    const accountIds = due.map(({ accountId }) => accountId);
    await tryPosting(ctx, accountIds);
    if (due.length > 0) deliverSoon(ctx, null);
    return addSteps(found, issued);
  },
};

/** Hourly, so that a payer's refunds share one transaction's gas. */
export const refundPayouts = chainJob("refund-payouts", async (ctx, { scope }) => {
  const owed = ctx.config.CHAIN_TREASURY_KEY ? await owedToWallets(ctx) : [];
  return visitEach("refund-payouts", owed, ONE_PAGE, (wallet) => orderRefundPayout(ctx, scope, wallet));
});
