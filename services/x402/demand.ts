import { UNIT_PICO } from "../../core/chain/values.ts";
import { formatUsd, type Pico } from "../../core/money/pico.ts";
import { SECOND_MS } from "../../core/time.ts";
import { FAULTS, type Fault } from "../../core/x402/faults.ts";
import { writeHeader } from "../../core/x402/headers.ts";
import { type Payment, requirementsOf, type Terms } from "../../core/x402/protocol.ts";
import type { Chain } from "../chain/chain.ts";
import type { Context } from "../context.ts";
import { offerTokens } from "../tokens/keys.ts";
import { openQuote, priceOf, QUOTE_MS, quoteId, type Unpaid } from "./quotes.ts";

export function termsOf(
  chain: Chain,
  { origin, path }: Unpaid,
  amountPico: Pico,
  mimeType = "application/json",
): Terms {
  const resource = { url: origin + path, description: "One model call", mimeType };
  return {
    venue: chain,
    domain: chain.domain,
    payTo: chain.treasury,
    amountPico,
    timeoutS: QUOTE_MS / SECOND_MS,
    resource,
  };
}

interface Refused {
  payment: Payment;
  fault: Fault;
}

/** The 402, with a new quote: for version 2 in a header, and for version 1 in the body. */
export async function demandPayment(
  ctx: Context,
  chain: Chain,
  unpaid: Unpaid,
  refused?: Refused,
): Promise<Response> {
  const price = await priceOf(ctx, unpaid);
  // Otherwise a payment that was refused for want of a quote would find this one, if it were sent again.
  const wouldFit =
    refused?.fault === "quote_not_found" && refused.payment.authorization.amountPico === price.amountPico;
  const amountPico = price.amountPico + (wouldFit ? UNIT_PICO : 0n);
  const quote = await quoteId(ctx, unpaid, amountPico);
  await openQuote(ctx, quote);

  const terms = {
    ...termsOf(chain, unpaid, amountPico, price.isStream ? unpaid.order.client.streamType : undefined),
    quote,
  };
  const error = refused
    ? `${refused.fault}: ${FAULTS[refused.fault]} No model was called.`
    : `Pay $${formatUsd(amountPico)} with x402, or send an API key as "Authorization: Bearer <key>". What the call does not use is credited to your wallet's account.`;
  const headers = {
    ...(await offerTokens(ctx)),
    "cache-control": "no-store",
    "x-waybill-error": refused ? "payment_refused" : "payment_required",
    "payment-required": writeHeader({
      x402Version: 2,
      error,
      resource: terms.resource,
      accepts: [requirementsOf(terms, 2)],
    }),
  };
  return Response.json(
    { x402Version: 1, error, accepts: [requirementsOf(terms, 1)] },
    { status: 402, headers },
  );
}
