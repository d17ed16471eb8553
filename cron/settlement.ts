import { listPayees } from "../db/queries/settlement.ts";
import { bill, catchUp } from "../services/settlement/bill.ts";
import { type Job, visitEach } from "./job.ts";

const PAYEES_A_STEP = 500;

export const hourlyTotals: Job = {
  name: "hourly-totals",
  async step(ctx) {
    const { folded, hasMore } = await catchUp(ctx);
    return { counts: { folded }, cursor: hasMore ? "more" : null };
  },
};

/** It only orders a payout. The payouts job sends it. */
export const settlement: Job = {
  name: "settlement",
  async step(ctx, cursor) {
    await catchUp(ctx);
    const now = Date.now();
    const payees = await listPayees(ctx.db, now, cursor ?? "", PAYEES_A_STEP);
    return visitEach("settlement", payees, PAYEES_A_STEP, (payee) => bill(ctx, payee, now));
  },
};
