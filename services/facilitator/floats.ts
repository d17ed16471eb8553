import { checksummed, type Hex } from "../../core/chain/values.ts";
import { fail } from "../../core/errors.ts";
import { namesFloat } from "../../core/facilitator/gas.ts";
import { formatUsd } from "../../core/money/pico.ts";
import { EXPIRED, FAULTS, type Fault, faultIn, UNSIGNED, USED } from "../../core/x402/faults.ts";
import { type Authorization, networkOf, type Payment } from "../../core/x402/protocol.ts";
import { unlessTaken } from "../../db/client.ts";
import { findAccount, openingOf } from "../../db/queries/accounts.ts";
import { claimPayment, findPayment, type PaymentRow } from "../../db/queries/payments.ts";
import type { Chain } from "../chain/chain.ts";
import type { Context } from "../context.ts";
import { refuseSanctioned } from "../payouts/screening.ts";
import { claimOf, type Outcome, unsettled } from "../x402/settle.ts";
import { admitPayer, isSigned } from "../x402/verify.ts";
import { floatOf } from "./gas.ts";
import { carry, isSameClaim, openRelay, rateOf, resume } from "./relay.ts";

/** Anyone may fund a seller's float. A repeat gives the same settlement, which may be pending. */
export async function topUp(ctx: Context, seller: Hex, authorization: Authorization): Promise<PaymentRow> {
  await checkTopUp(ctx, seller, authorization);
  const chain = await openRelay(ctx);
  const payment: Payment = {
    version: 2,
    scheme: "exact",
    network: networkOf(chain.chainId, 2),
    authorization,
  };
  const accountId = await floatOf(ctx, seller);
  const claim = claimOf(chain, payment, { purpose: "float", accountId, callId: null });
  const outcome = await settleTopUp(ctx, chain, claim, payment, () => openFloat(ctx, accountId, seller));
  if (outcome.kind === "unsettled" && outcome.fault !== "settlement_pending") refuse(outcome.fault);
  return (await findPayment(ctx.db, claim.id)) ?? claim;
}

function refuse(fault: Fault): never {
  return fail("payment_refused", FAULTS[fault], { metadata: { reason: fault } });
}

async function checkTopUp(ctx: Context, seller: Hex, { nonce, amountPico }: Authorization): Promise<void> {
  const { CHAIN_COIN_USD, FACILITATOR_MIN_USD: leastPico } = ctx.config;
  if (!CHAIN_COIN_USD)
    fail("not_found", "This facilitator takes no gas floats. Its operator can turn them on.");
  if (!namesFloat(nonce, seller))
    fail("invalid_request", `authorization.nonce: must be ${checksummed(seller)} and then 12 random bytes.`, {
      param: "authorization.nonce",
    });
  if (amountPico < leastPico)
    fail("invalid_request", `authorization.value: the least top-up is $${formatUsd(leastPico)}.`, {
      param: "authorization.value",
    });
  await refuseSanctioned(ctx, seller);
}

async function openFloat({ db }: Context, id: string, seller: Hex): Promise<void> {
  if (await findAccount(db, id)) return;
  await unlessTaken(db.batch(openingOf(db, id, `Gas float of ${checksummed(seller)}`, seller, Date.now())));
}

/** `open` makes the float's account, which only a payment that has passed may do. */
async function settleTopUp(
  ctx: Context,
  chain: Chain,
  claim: PaymentRow,
  payment: Payment,
  open: () => Promise<void>,
): Promise<Outcome> {
  const fault = faultIn(payment, { chainId: chain.chainId, payTo: chain.treasury }, Date.now());
  if (fault && fault !== EXPIRED) return unsettled(fault);
  if (!(await isSigned(chain, payment.authorization))) return unsettled(UNSIGNED);
  const earlier = await findPayment(ctx.db, claim.id);
  if (earlier) return isSameClaim(earlier, claim) ? resume(ctx, chain, earlier, payment) : unsettled(USED);
  const rate = rateOf(ctx, "payer", claim.payer);
  const refusal = fault ?? (await admitPayer(ctx, chain, payment.authorization, rate));
  if (refusal) return unsettled(refusal);
  await open();
  if (!(await claimPayment(ctx.db, claim))) return unsettled(USED);
  return carry(ctx, chain, claim, payment, { kind: "covered" });
}
