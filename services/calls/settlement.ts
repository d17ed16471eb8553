import type { Failure } from "../../core/calls/attempt.ts";
import type { Generation } from "../../core/calls/generation.ts";
import type { Bill } from "../../core/dialects/codec.ts";
import { type ErrorType, WaybillError } from "../../core/errors.ts";
import { chargeFor } from "../../core/money/charge.ts";
import { NO_USAGE } from "../../core/money/cost.ts";
import { claimsOf, RECEIPT_TYPE, type ReceiptClaims } from "../../core/receipts/claims.ts";
import { fairPricesOf } from "../../core/refunds/rules.ts";
import { ceilingAt } from "../../core/routing/eligibility.ts";
import { outcomeOfUnserved } from "../../core/status/outcomes.ts";
import { signJws } from "../keyring/sign.ts";
import { describeError, log } from "../log.ts";
import type { BodyDigest } from "../receipts/digest.ts";
import { countServed, countUnserved } from "../status/counts.ts";
import { type Call, labelOf } from "./call.ts";
import type { Exchange } from "./exchange.ts";
import type { SignedReply } from "./keeper.ts";
import type { Withheld } from "./withheld.ts";

/** The full price, then what the caps have room for. A third round is for a hold that expired between them. */
const MAX_ROUNDS = 3;

/** How a reply ends. That states the cost, so it is written for each bill. */
interface Ending {
  /** Of all that the receipt covers. */
  digest: BodyDigest;
  signed(receipt: string): Pick<SignedReply, "headers" | "body" | "refusal">;
}

export type Cut = Failure | Withheld;

/**
 * Signs a served call's receipt and commits it with its charge. `cut` is what stopped the reply
 * short, if anything did. The receipt must not be shown unless this returns.
 */
export async function settleCall(
  call: Call,
  exchange: Exchange,
  cut: Cut | null,
  writeEnding: (bill: Bill) => Ending,
): Promise<SignedReply> {
  try {
    const priced = { ...servedGeneration(call, exchange, cut), decisionTag: call.decisionTag };
    const particulars = {
      route: routeOf(call),
      attestation: evidenceOf(call, exchange),
      decision_tag: call.decisionTag,
      price: exchange.offer.price,
      request_sha256: call.requestSha256,
    };
    let costPico = priced.costPico;
    for (let round = 0; round < MAX_ROUNDS; round++) {
      const generation = { ...priced, costPico, uncoveredPico: priced.costPico - costPico };
      const ending = writeEnding(generation);
      const claims = claimsOf(generation, particulars, ending.digest, Date.now());
      const receipt = await signJws(call.signer, RECEIPT_TYPE, claims);
      const reply = {
        ...ending.signed(receipt),
        receipt,
        costPico,
        shapedBy: call.request.shaping?.identity,
      };
      await call.keeper?.keep(reply);
      const settlement = await call.payer.settle({ ...generation, receipt });
      if (settlement.kind === "settled") {
        call.trace?.end(generation, cut?.code);
        countServed(call, generation, latencyOf(call, generation, exchange));
        return reply;
      }
      if (settlement.kind === "no_hold") break;
      costPico = settlement.chargeablePico;
    }
    throw new Error("the hold could not be settled");
  } catch (error) {
    log("settle_failed", { account: call.payer.accountId, generation: call.id, ...describeError(error) });
    // If the settle did commit, this finds no hold and does nothing.
    await releaseCall(call, "account_unavailable");
    throw new WaybillError({
      type: "account_unavailable",
      message: "The provider answered, but the charge could not be confirmed.",
      billing:
        call.payer.ifUnconfirmed ?? `It was charged only if GET /api/v1/receipts/${call.id} finds a receipt.`,
      metadata: { generation_id: call.id },
    });
  }
}

/** Ends the hold of a call that served nothing. If even that fails, the hold expires by itself. */
export async function releaseCall(call: Call, cause: ErrorType): Promise<void> {
  const generation = unservedGeneration(call);
  call.trace?.end(generation, cause);
  countUnserved(call, outcomeOfUnserved(cause, call.attempts), generation.model);
  try {
    await call.payer.release(call.id, generation);
  } catch (error) {
    log("background_failed", { task: "release", ...describeError(error) });
  }
}

/** From the call's start, so the attempts that failed are in it. */
function latencyOf(
  { startedAt }: Call,
  { streamed, firstTokenMs, durationMs }: Generation,
  exchange: Exchange,
): number {
  return streamed && firstTokenMs !== null ? exchange.startedAt - startedAt + firstTokenMs : durationMs;
}

/** In fixed codes, which name no other provider. The last attempt is the one that served. */
function routeOf({ plan, attempts }: Call): ReceiptClaims["route"] {
  const failed = attempts.slice(0, -1).map(({ code }) => code);
  return failed.length > 0 ? { reason: "fallback", failed } : { reason: plan.choice };
}

function evidenceOf({ request }: Call, { offer: { attestation } }: Exchange): ReceiptClaims["attestation"] {
  return request.lane && attestation && { sha256: attestation.sha256, simulated: attestation.simulated };
}

function unservedGeneration(call: Call): Generation {
  return {
    id: call.id,
    operation: call.request.operation,
    model: labelOf(call, null).model,
    provider: null,
    receipt: null,
    streamed: call.request.stream,
    complete: false,
    cancelled: call.departure.signal.aborted,
    finishReason: null,
    nativeFinishReason: null,
    usage: NO_USAGE,
    usageEstimated: false,
    costPico: 0n,
    uncoveredPico: 0n,
    providerCostPico: 0n,
    byok: null,
    attempts: call.attempts,
    firstTokenMs: null,
    durationMs: Date.now() - call.startedAt,
    source: call.source,
    lane: call.request.lane?.name,
  };
}

function servedGeneration(
  call: Call,
  { offer, reading, firstTokenMs }: Exchange,
  cut: Cut | null,
): Generation {
  const { meter, request } = reading;
  const { usage, estimated } = meter.usage(request.size, ceilingAt(request, offer), cut === null);
  const cancelled = cut?.code === "caller_left";
  const cutReason = cut?.kind === "withheld" ? "content_filter" : "error";
  const fairPrices = fairPricesOf(
    {
      offer,
      usage,
      deliveredTokens: cut?.kind === "failure" && !cancelled ? meter.deliveredTokens : null,
      isPrivate: Boolean(call.request.lane),
      attempts: call.attempts,
      offers: call.plan.offers,
    },
    Date.now(),
  );
  return {
    ...unservedGeneration(call),
    model: offer.model,
    provider: offer.provider.id,
    complete: cut === null,
    cancelled,
    finishReason: cut === null || cancelled ? meter.finishReason : cutReason,
    nativeFinishReason: meter.nativeFinishReason,
    usage,
    usageEstimated: estimated,
    ...chargeFor(usage, offer),
    firstTokenMs,
    ...(fairPrices.length > 0 && { fairPrices }),
    ...(call.plan.cached && { cached: true, attempts: [] }),
  };
}
