import { paymentId } from "../../core/chain/transfers.ts";
import { type Fault, USED } from "../../core/x402/faults.ts";
import type { Authorization } from "../../core/x402/protocol.ts";
import { findPayment } from "../../db/queries/payments.ts";
import type { Chain } from "../chain/chain.ts";
import type { Context } from "../context.ts";
import { countRate, type Rate } from "../limiter/rates.ts";

export function idOf({ scope }: Chain, { from, nonce }: Pick<Authorization, "from" | "nonce">): string {
  return paymentId(scope, from, nonce);
}

export function isSigned({ node, erc20, domain }: Chain, authorization: Authorization): Promise<boolean> {
  return node.isSignedBy(authorization.from, erc20.typedData(authorization, domain), authorization.signature);
}

/**
 * For an authorization whose signature has been checked. A signature is public once it is used, so only
 * one that could still pay counts against its payer's rate.
 */
export async function admitPayer(
  ctx: Context,
  chain: Chain,
  authorization: Authorization,
  rate: Rate,
): Promise<Fault | null> {
  const fault = await faultOnChain(ctx, chain, authorization);
  if (!fault) await countRate(ctx, rate);
  return fault;
}

/** Why the token would not make this transfer now, or we would not ask it to. */
async function faultOnChain(ctx: Context, chain: Chain, authorization: Authorization): Promise<Fault | null> {
  const { node, erc20 } = chain;
  const [isUsed, balancePico, gas] = await Promise.all([
    erc20.isUsed(authorization),
    erc20.balanceOf(authorization.from),
    // Anyone may send an authorization, so it is no matter who is said to.
    node.gasFor(chain.treasury, erc20.relay(authorization)),
  ]);
  // After the chain, since a racing copy that was mined between those answers had been claimed before.
  if (isUsed || (await findPayment(ctx.db, idOf(chain, authorization)))) return USED;
  if (balancePico < authorization.amountPico) return "insufficient_funds";
  return gas === null ? "invalid_transaction_state" : null;
}
