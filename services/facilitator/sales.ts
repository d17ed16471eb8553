import type { Hex } from "../../core/chain/values.ts";
import { faultInSale, type Sale } from "../../core/facilitator/requests.ts";
import { EXPIRED, type Fault, UNSIGNED, USED } from "../../core/x402/faults.ts";
import type { Authorization } from "../../core/x402/protocol.ts";
import {
  claimPayment,
  closePayment,
  findPayment,
  markPending,
  type PaymentRow,
} from "../../db/queries/payments.ts";
import type { Chain } from "../chain/chain.ts";
import type { Context } from "../context.ts";
import { countRate } from "../limiter/rates.ts";
import { describeError, log } from "../log.ts";
import { claimOf, type Outcome, unsettled } from "../x402/settle.ts";
import { STRAGGLING_MS } from "../x402/stragglers.ts";
import { admitPayer, isSigned } from "../x402/verify.ts";
import { type Gas, gasFor } from "./gas.ts";
import { carry, isSameClaim, rateOf, resume } from "./relay.ts";

type Report =
  Exclude<Outcome, { kind: "settled" }> | { kind: "settled"; hash: Hex; id: string; receipt: string };

async function admit(ctx: Context, chain: Chain, signed: Authorization): Promise<Gas> {
  const fault = await admitPayer(ctx, chain, signed, rateOf(ctx, "payer", signed.from));
  return fault ? { kind: "refused", fault } : gasFor(ctx, chain, signed);
}

export async function verifySale(ctx: Context, chain: Chain, sale: Sale): Promise<Fault | null> {
  const { authorization } = sale.payment;
  const fault = faultInSale(sale, chain, Date.now());
  if (fault) return fault;
  if (!(await isSigned(chain, authorization))) return UNSIGNED;
  const gas = await admit(ctx, chain, authorization);
  return gas.kind === "refused" ? gas.fault : null;
}

/** Reports success at most once for an authorization. */
export async function settleSale(ctx: Context, chain: Chain, sale: Sale): Promise<Report> {
  const { payment } = sale;
  const fault = faultInSale(sale, chain, Date.now());
  if (fault && fault !== EXPIRED) return unsettled(fault);
  if (!(await isSigned(chain, payment.authorization))) return unsettled(fault ?? UNSIGNED);
  // With no account, one that pays the treasury is the indexer's to credit, as any deposit is.
  const claim = claimOf(chain, payment, { purpose: "relay", accountId: null, callId: null });
  const earlier = await findPayment(ctx.db, claim.id);
  if (earlier)
    return isSameClaim(earlier, claim) && isUnattended(earlier)
      ? report(ctx, earlier, resume(ctx, chain, earlier, payment))
      : unsettled(USED);
  if (fault) return unsettled(fault);

  const gas = await admit(ctx, chain, payment.authorization);
  if (gas.kind === "refused") return unsettled(gas.fault);
  // Not in verifying, where it would cost a stranger nothing to use up a seller's limit.
  await countRate(ctx, rateOf(ctx, "seller", claim.payTo));
  if (!(await claimPayment(ctx.db, claim))) return unsettled(USED);
  return report(ctx, claim, carry(ctx, chain, claim, payment, gas));
}

/** While the first request waits, the success is its own: anyone can copy a payment from a pending transaction. */
function isUnattended({ isClosed, wasPending, createdAt }: PaymentRow): boolean {
  return !isClosed && (wasPending || Date.now() > createdAt + STRAGGLING_MS);
}

async function report({ db }: Context, { id }: PaymentRow, carrying: Promise<Outcome>): Promise<Report> {
  let hash: Hex | null = null;
  try {
    const outcome = await carrying;
    if (outcome.kind === "unsettled" && outcome.fault !== "settlement_pending") return outcome;
    hash = outcome.hash;
    const receipt = outcome.kind === "settled" && (await findPayment(db, id))?.receipt;
    if (hash && receipt)
      return (await closePayment(db, id)).length > 0
        ? { kind: "settled", hash, id, receipt }
        : unsettled(USED);
  } catch (error) {
    // The transfer may be made all the same, so the seller must not hear that it failed.
    log("request_failed", { route: "/facilitator/settle", ...describeError(error) });
  }
  // Without the mark, a repeat only has to wait until the claim is a straggler.
  await markPending(db, id).catch(() => null);
  return unsettled("settlement_pending", hash);
}
