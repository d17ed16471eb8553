import type { Hex } from "../../core/chain/values.ts";
import { fail } from "../../core/errors.ts";
import type { Payment } from "../../core/x402/protocol.ts";
import type { PaymentRow } from "../../db/queries/payments.ts";
import { findTransaction } from "../../db/queries/transactions.ts";
import { type Chain, openChain } from "../chain/chain.ts";
import type { Context } from "../context.ts";
import type { Rate } from "../limiter/rates.ts";
import { byOurRelay } from "../x402/carriers.ts";
import { awaitSettlement, giveUp, type Outcome, unsettled } from "../x402/settle.ts";
import { type Gas, gasFor, hasReserve, reserveGas } from "./gas.ts";

export async function openRelay(ctx: Context): Promise<Chain & { relay: Hex }> {
  const key =
    ctx.config.CHAIN_RELAY_KEY ?? fail("misconfigured", "This gateway's facilitator has no CHAIN_RELAY_KEY.");
  const chain = await openChain(ctx);
  return { ...chain, relay: chain.node.addressOf(key) };
}

export function rateOf({ config }: Context, role: "payer" | "seller", wallet: Hex): Rate {
  return { of: [`facilitator ${role}`, wallet], rpm: config.FACILITATOR_RPM, who: `This ${role}` };
}

/** A payer can sign two authorizations with one nonce, and can send one to two routes. */
export function isSameClaim(earlier: PaymentRow, claim: PaymentRow): boolean {
  return (["purpose", "accountId", "payTo", "amountPico"] as const).every(
    (key) => earlier[key] === claim[key],
  );
}

/** Takes a claimed payment to a block. */
export async function carry(
  ctx: Context,
  chain: Chain,
  claim: PaymentRow,
  payment: Payment,
  gas: Gas,
): Promise<Outcome> {
  const isUncovered = gas.kind === "float" && !(await reserveGas(ctx, claim, gas.reservePico));
  if (gas.kind !== "refused" && !isUncovered)
    return awaitSettlement(ctx, chain, claim, await byOurRelay(ctx, chain, payment));
  await giveUp(ctx, claim);
  return unsettled(gas.kind === "refused" ? gas.fault : "amount_below_minimum");
}

/** Goes on from wherever an earlier request left its claim. */
export async function resume(
  ctx: Context,
  chain: Chain,
  claim: PaymentRow,
  payment: Payment,
): Promise<Outcome> {
  if (claim.status === "settled" && claim.txHash) return { kind: "settled", hash: claim.txHash };
  if (claim.status === "failed") return unsettled("invalid_transaction_state");
  const isCovered = (await findTransaction(ctx.db, claim.id)) !== null || (await hasReserve(ctx, claim));
  const gas: Gas = isCovered ? { kind: "covered" } : await gasFor(ctx, chain, payment.authorization);
  return carry(ctx, chain, claim, payment, gas);
}
