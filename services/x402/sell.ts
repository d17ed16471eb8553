import { checksummed, type Hex } from "../../core/chain/values.ts";
import { WaybillError } from "../../core/errors.ts";
import { type Fault, faultIn, UNSIGNED, USED } from "../../core/x402/faults.ts";
import { readPayment, readRecovery, SETTLEMENT_HEADERS, writeHeader } from "../../core/x402/headers.ts";
import { networkOf, type Payment } from "../../core/x402/protocol.ts";
import { claimPayment } from "../../db/queries/payments.ts";
import { newCallId } from "../calls/keeper.ts";
import { type Chain, openChain } from "../chain/chain.ts";
import type { Context } from "../context.ts";
import { runClaimed } from "../idempotency/first-call.ts";
import { problemOf } from "../problems.ts";
import { toTheEnd } from "../to-the-end.ts";
import { homeOf } from "../wallets/accounts.ts";
import { byFacilitator, byOurRelay } from "./carriers.ts";
import { demandPayment, termsOf } from "./demand.ts";
import { type CallPayment, Collection } from "./payer.ts";
import { isQuoted, quoteId, type Unpaid } from "./quotes.ts";
import { keepAnswerOf, recoverAnswer } from "./recovery.ts";
import { claimOf } from "./settle.ts";
import { admitPayer, isSigned } from "./verify.ts";

/** Serves a call that has no key: with a quote, for its payment, or again for whoever paid. */
export function sellCall(ctx: Context, unpaid: Unpaid, headers: Record<string, string>): Promise<Response> {
  return toTheEnd(ctx, "x402", sell(ctx, unpaid, headers));
}

async function sell(ctx: Context, unpaid: Unpaid, headers: Record<string, string>): Promise<Response> {
  const recovery = readRecovery(headers);
  const payment = recovery ? null : readPayment(headers);
  const chain = await openChain(ctx);
  if (recovery) return recoverAnswer(ctx, chain, unpaid, recovery);
  if (!payment) return demandPayment(ctx, chain, unpaid);
  const outcome = (await faultOf(ctx, chain, unpaid, payment)) ?? (await serve(ctx, chain, unpaid, payment));
  return outcome instanceof Response
    ? outcome
    : demandPayment(ctx, chain, unpaid, { payment, fault: outcome });
}

async function faultOf(ctx: Context, chain: Chain, unpaid: Unpaid, payment: Payment): Promise<Fault | null> {
  const { authorization } = payment;
  const fault = faultIn(payment, { chainId: chain.chainId, payTo: chain.treasury }, Date.now());
  if (fault) return fault;
  const quote = await quoteId(ctx, unpaid, authorization.amountPico);
  if ((payment.quote ?? quote) !== quote || !(await isQuoted(ctx, quote))) return "quote_not_found";
  if (!(await isSigned(chain, authorization))) return UNSIGNED;
  const rate = { rpm: ctx.config.X402_RPM, who: "This wallet" };
  return admitPayer(ctx, chain, authorization, { ...rate, of: ["x402 payer", authorization.from] });
}

async function serve(
  ctx: Context,
  chain: Chain,
  unpaid: Unpaid,
  payment: Payment,
): Promise<Response | Fault> {
  const { accountId } = await homeOf(ctx, payment.authorization.from);
  const call = { accountId, callId: newCallId() };
  const claim: CallPayment = { ...claimOf(chain, payment, { purpose: "call", ...call }), ...call };
  if (!(await claimPayment(ctx.db, claim))) return USED;

  const collection = new Collection(ctx, chain, claim, () =>
    ctx.config.X402_FACILITATOR_URL
      ? byFacilitator(ctx, payment, termsOf(chain, unpaid, claim.amountPico))
      : byOurRelay(ctx, chain, payment),
  );
  const settled = () => (collection.hash ? settlementHeader(chain, payment, collection.hash) : {});
  try {
    const kept = await keepAnswerOf(ctx, claim, unpaid);
    const response = await runClaimed(ctx, kept, claim.callId, { ...unpaid.order, payer: collection.payer });
    for (const [name, value] of Object.entries(settled())) response.headers.set(name, value);
    return response;
  } catch (error) {
    const [problem, billing] = [problemOf(error), await collection.billing()];
    if (problem.type === "payment_refused" && collection.fault) return collection.fault;
    if (!billing) throw error;
    throw new WaybillError({
      ...problem,
      billing: problem.billing ?? billing,
      headers: { ...problem.headers, ...settled() },
    });
  }
}

function settlementHeader(
  { chainId }: Chain,
  { version, authorization }: Payment,
  transaction: Hex,
): Record<string, string> {
  const settled = {
    success: true,
    transaction,
    network: networkOf(chainId, version),
    payer: checksummed(authorization.from),
  };
  return { [SETTLEMENT_HEADERS[version]]: writeHeader(settled) };
}
