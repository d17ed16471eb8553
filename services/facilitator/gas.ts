import type { Hex } from "../../core/chain/values.ts";
import { gasCharge } from "../../core/facilitator/gas.ts";
import type { Pico } from "../../core/money/pico.ts";
import type { Fault } from "../../core/x402/faults.ts";
import type { Authorization } from "../../core/x402/protocol.ts";
import { findAccount } from "../../db/queries/accounts.ts";
import { lowerDebit } from "../../db/queries/facilitator.ts";
import type { PaymentRow } from "../../db/queries/payments.ts";
import { addPosting, findPosting } from "../../db/queries/postings.ts";
import { postDue, tryPosting } from "../accounts/client.ts";
import type { Chain } from "../chain/chain.ts";
import { chainUnavailable } from "../chain/rpc.ts";
import type { Context } from "../context.ts";
import { accountIdFor } from "../wallets/accounts.ts";

export type Gas =
  { kind: "covered" } | { kind: "float"; reservePico: Pico } | { kind: "refused"; fault: Fault };

const UNCOVERED: Gas = { kind: "refused", fault: "amount_below_minimum" };

const postingOf = ({ id }: PaymentRow) => `gas-${id}`;

/** A seller's gas float is an account with no keys. This gives its id, whether or not it is open. */
export function floatOf(ctx: Context, seller: Hex): Promise<string> {
  return accountIdFor(ctx, "gas float", seller);
}

/** Who would pay the gas of a seller's payment, as things stand. Only `reserveGas` makes sure of a float. */
export async function gasFor(ctx: Context, chain: Chain, authorization: Authorization): Promise<Gas> {
  const { FACILITATOR_MIN_USD: leastPico, CHAIN_COIN_USD: coinPico } = ctx.config;
  if (authorization.amountPico >= leastPico) return { kind: "covered" };
  const float = coinPico ? await findAccount(ctx.db, await floatOf(ctx, authorization.to)) : null;
  if (!coinPico || !float) return UNCOVERED;
  const { node, erc20, treasury } = chain;
  const [limit, fees] = await Promise.all([node.gasFor(treasury, erc20.relay(authorization)), node.fees()]);
  if (limit === null) return { kind: "refused", fault: "invalid_transaction_state" };
  if (fees === null) throw chainUnavailable("Gas costs more than this gateway pays. Try again later.");
  // A reserve of nothing would look like one that was given back.
  const reservePico = gasCharge(limit * fees.likelyWei, coinPico) || 1n;
  return reservePico <= float.balancePico ? { kind: "float", reservePico } : UNCOVERED;
}

/** Whether the float has given the reserve. A claim has one, however often this is repeated. */
export async function reserveGas(ctx: Context, claim: PaymentRow, reservePico: Pico): Promise<boolean> {
  const accountId = await floatOf(ctx, claim.payTo);
  const reserve = { id: postingOf(claim), accountId, kind: "gas", targetPico: -reservePico } as const;
  await addPosting(ctx.db, { ...reserve, createdAt: Date.now() });
  await postDue(ctx, accountId);
  return hasReserve(ctx, claim);
}

export async function hasReserve({ db }: Context, claim: PaymentRow): Promise<boolean> {
  const posting = await findPosting(db, postingOf(claim));
  return posting !== null && posting.targetPico < 0n && posting.postedPico <= posting.targetPico;
}

/** Gives back what a claim's reserve, if it has one, holds beyond the gas that was spent. */
export async function chargeGas(ctx: Context, claim: PaymentRow, spentWei: bigint): Promise<void> {
  const posting = claim.purpose === "relay" ? await findPosting(ctx.db, postingOf(claim)) : null;
  if (!posting) return;
  await lowerDebit(ctx.db, posting.id, gasCharge(spentWei, ctx.config.CHAIN_COIN_USD ?? 0n));
  await tryPosting(ctx, [posting.accountId]);
}
