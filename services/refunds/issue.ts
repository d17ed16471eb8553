import { X402_PAYER } from "../../core/account/postings.ts";
import { formatUsd } from "../../core/money/pico.ts";
import { draft } from "../../core/notices/notice.ts";
import { REFUND_TYPE, type RefundClaims } from "../../core/refunds/claims.ts";
import { unixSeconds } from "../../core/time.ts";
import { raiseNotices } from "../../db/queries/notices.ts";
import { addPosting } from "../../db/queries/postings.ts";
import { markIssued, type RefundRow } from "../../db/queries/refunds.ts";
import type { Context } from "../context.ts";
import { keyring } from "../keyring/keyring.ts";
import { signJws } from "../keyring/sign.ts";

export const destinationOf = ({ keyHash }: RefundRow) => (keyHash === X402_PAYER ? "wallet" : "balance");

/** Commits a refund's receipt, its credit and its notice together. The account then has it to post. */
export async function issueRefund(ctx: Context, refund: RefundRow): Promise<void> {
  const { db } = ctx;
  const { id, callId: call_id, accountId, rule, provider, amountPico } = refund;
  const [now, to] = [Date.now(), destinationOf(refund)] as const;
  const amounts = { charged_pico: String(refund.chargedPico), amount_pico: String(amountPico) };
  const claims: RefundClaims = { v: 1, id, iat: unixSeconds(now), call_id, rule, provider, ...amounts, to };
  const receipt = await signJws((await keyring.get(ctx)).signer, REFUND_TYPE, claims);
  const data = { refund_id: id, call_id, rule, amount_usd: formatUsd(amountPico), to };
  const credit = addPosting(db, { id, accountId, kind: "refund", targetPico: amountPico, createdAt: now });
  await db.batch([
    markIssued(db, id, receipt),
    // The payment for an unserved call was never charged, so it is in the balance still.
    ...(rule === "unserved" ? [] : [credit]),
    ...raiseNotices(db, accountId, [draft("refund", { cause: [id], at: now }, data)]),
  ]);
}
