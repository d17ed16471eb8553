import { X402_PAYER } from "../../core/account/postings.ts";
import { DAY_MS, MINUTE_MS } from "../../core/time.ts";
import { closeEnded, closePayment, paidAndUncharged } from "../../db/queries/payments.ts";
import { addRefunds } from "../../db/queries/refunds.ts";
import { fateOf } from "../calls/keeper.ts";
import type { Context } from "../context.ts";
import { ADMISSION_MS } from "../x402/payer.ts";

const PAYMENTS_A_RUN = 200;
/** An account's clock may be behind ours. */
const CLOCK_MARGIN_MS = MINUTE_MS;
/** Each run reads every open payment, so those that never come must not stay open. */
const WATCHED_MS = 7 * DAY_MS;

type Uncharged = Awaited<ReturnType<typeof paidAndUncharged>>[number];

/** The calls that were paid for, and may never have been served. */
export async function findUncharged({ db }: Context): Promise<Uncharged[]> {
  await closeEnded(db, Date.now() - WATCHED_MS);
  return paidAndUncharged(db, Date.now() - ADMISSION_MS - CLOCK_MARGIN_MS, PAYMENTS_A_RUN);
}

/** Records its refund, if it can never be served. */
export async function closeUncharged(
  ctx: Context,
  { id, accountId, callId, paidPico }: Uncharged,
): Promise<"running" | "unserved" | "closed"> {
  const { db, config } = ctx;
  const { kind } = await fateOf(ctx, accountId, callId);
  if (kind === "running") return kind;
  const isOwed = kind !== "charged" && config.MAKE_GOOD.includes("unserved");
  const call = { callId, accountId, keyHash: X402_PAYER, chargedPico: paidPico, createdAt: Date.now() };
  const refund = { ...call, rule: "unserved", provider: null, amountPico: paidPico } as const;
  await db.batch([closePayment(db, id), addRefunds(db, isOwed ? [refund] : [])]);
  return isOwed ? "unserved" : "closed";
}
