import { wholeUnitsDown } from "../../core/chain/values.ts";
import { groupBy } from "../../core/group.ts";
import { minPico, sumPico } from "../../core/money/pico.ts";
import { DAY_MS } from "../../core/time.ts";
import { unlessOvertaken } from "../../db/client.ts";
import { addPayout } from "../../db/queries/payouts.ts";
import { readProvenance } from "../../db/queries/postings.ts";
import { refundsToSend, takeForPayout } from "../../db/queries/refunds.ts";
import { postDue } from "../accounts/client.ts";
import { randomHex } from "../bytes.ts";
import type { Context } from "../context.ts";
import { withdrawableByWallet } from "../payouts/withdraw.ts";

const REFUNDS_A_RUN = 2000;
/** Each takes up to six subrequests, of the 10,000 that a trigger's jobs share. */
const WALLETS_A_RUN = 500;

type Refund = Awaited<ReturnType<typeof refundsToSend>>[number];
/** A wallet's oldest refund, with all of them. */
type Owed = Refund & { refunds: Refund[] };

export async function owedToWallets({ db }: Context): Promise<Owed[]> {
  const owed = groupBy(await refundsToSend(db, REFUNDS_A_RUN), ({ accountId, wallet }) => accountId + wallet);
  return [...owed.values()]
    .slice(0, WALLETS_A_RUN)
    .flatMap((refunds) => (refunds[0] ? { ...refunds[0], refunds } : []));
}

/** Orders one payout for all of a wallet's refunds, as far as they are unspent. The rest stays as credit. */
export async function orderRefundPayout(
  ctx: Context,
  scope: string,
  { accountId, wallet, refunds }: Owed,
): Promise<"ordered" | "waiting" | "spent" | "overtaken"> {
  const { db } = ctx;
  await postDue(ctx, accountId);
  const duePico = wholeUnitsDown(sumPico(refunds.map((refund) => refund.amountPico)));
  const amountPico = minPico(duePico, (await withdrawableByWallet(ctx, accountId)).get(wallet) ?? 0n);
  // Newer payments that are not final count against what can leave, so they may be all that is in the way.
  if (amountPico < duePico && (await mayYetGrow(ctx, accountId, refunds))) return "waiting";
  const id = amountPico > 0n ? `out-${randomHex(16)}` : null;
  const payout = id
    ? addPayout(db, { id, scope, purpose: "refund", accountId, wallet, amountPico, createdAt: Date.now() })
    : [];
  const refundIds = refunds.map((refund) => refund.id);
  const taken = takeForPayout(db, refundIds, id);
  if (!(await unlessOvertaken(db.batch([taken, ...payout])))) return "overtaken";
  return id ? "ordered" : "spent";
}

async function mayYetGrow(
  { db }: Context,
  accountId: string,
  refunds: { createdAt: number }[],
): Promise<boolean> {
  const isRecent = refunds.every(({ createdAt }) => Date.now() < createdAt + DAY_MS);
  return isRecent && (await readProvenance(db, accountId)).pendingPico > 0n;
}
