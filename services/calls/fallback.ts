import { exhausted, type Failure, failure } from "../../core/calls/attempt.ts";
import type { Offer } from "../../core/catalogue/catalogue.ts";
import { WaybillError } from "../../core/errors.ts";
import { belowLane } from "../../core/lanes/request.ts";
import { wouldAlsoReject } from "../../core/routing/eligibility.ts";
import type { Call } from "./call.ts";
import { Exchange } from "./exchange.ts";
import { releaseCall } from "./settlement.ts";

/**
 * Tries the plan's offers in turn until `read` gets content from one. The caller then owns that
 * exchange and must end it and settle. If none gives content, the hold is released and this throws.
 */
export async function firstToAnswer<Content extends { kind: "reply" | "stream" | "withheld" }>(
  call: Call,
  read: (exchange: Exchange, response: Response) => Promise<Content | Failure>,
): Promise<{ exchange: Exchange; content: Content }> {
  let last = failure("connection_failed");
  let rejecter: Offer | null = null;
  try {
    for (const offer of call.plan.offers) {
      if (rejecter && wouldAlsoReject(call.request, rejecter, offer)) continue;
      // An attestation can lapse while earlier attempts run.
      if (call.attempts.length > 0 && belowLane(call.request, offer, Date.now())) continue;
      const exchange = new Exchange(call, offer);
      const sent = await exchange.send();
      const outcome = sent.kind === "failure" ? sent : await read(exchange, sent.response);
      if (outcome.kind !== "failure") return { exchange, content: outcome };

      exchange.end(outcome.code);
      last = { ...exchange.shown(outcome), retryAfter: outcome.retryAfter ?? last.retryAfter };
      if (outcome.code === "caller_left") break;
      if (outcome.code === "rejected") rejecter = offer;
    }
    const problem = exhausted(call.attempts, last, call.plan.caveat);
    throw new WaybillError({ ...problem, metadata: { ...problem.metadata, generation_id: call.id } });
  } catch (error) {
    await releaseCall(call, error instanceof WaybillError ? error.problem.type : "internal_error");
    throw error;
  }
}
