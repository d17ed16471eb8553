import { X402_PAYER } from "../../core/account/postings.ts";
import { MINUTE_MS } from "../../core/time.ts";
import { closePayment, closeServed, paidAndUncharged } from "../../db/queries/payments.ts";
import { addRefunds } from "../../db/queries/refunds.ts";
import { fateOf } from "../calls/keeper.ts";
import type { Context } from "../context.ts";
import { ADMISSION_MS } from "../x402/payer.ts";

const PAYMENTS_A_RUN = 200;
/** An account's clock may be behind ours. */
const CLOCK_MARGIN_MS = MINUTE_MS;

/** Finds the calls that were paid for and can never be served. Gives how many. */
export async function findUnserved(ctx: Context): Promise<number> {
  const { db, config } = ctx;
  await closeServed(db);
  const before = Date.now() - ADMISSION_MS - CLOCK_MARGIN_MS;
  let found = 0;
  for (const { id, accountId, callId, paidPico } of await paidAndUncharged(db, before, PAYMENTS_A_RUN)) {
    const { kind } = await fateOf(ctx, accountId, callId);
    if (kind === "running") continue;
    const isOwed = kind !== "charged" && config.MAKE_GOOD.includes("unserved");
    const call = { callId, accountId, keyHash: X402_PAYER, chargedPico: paidPico, createdAt: Date.now() };
    const refund = { ...call, rule: "unserved", provider: null, amountPico: paidPico } as const;
    await db.batch([closePayment(db, id), addRefunds(db, isOwed ? [refund] : [])]);
    if (isOwed) found++;
  }
  return found;
}
