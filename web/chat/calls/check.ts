import type { JSONWebKeySet } from "jose";
import { checkBodies, verifyReceipt } from "../../../core/proofs/receipt.ts";
import { type Report, refute, verdictOf } from "../../../core/proofs/report.ts";
import type { ReceiptClaims } from "../../../core/receipts/claims.ts";
import { count, exactUsd } from "../../ui/format.ts";
import type { Call } from "../history/shapes.ts";

/** What this tab sent and was sent. It is never stored. */
export interface Exchange {
  salt: string;
  request: string;
  response: Uint8Array;
  /** False if the stream was left or lost before its last event. */
  hasEnded: boolean;
}

export type Finding = Pick<Call, "mark" | "steps"> & Partial<Pick<Call, "costPico" | "receipt">>;

/** Without an exchange, as for a chat from a file, only the signature can be checked. */
export async function checkCall(
  receiptId: string,
  receipt: string,
  keys: JSONWebKeySet,
  exchange?: Exchange,
): Promise<Finding> {
  const learnt: Partial<Finding> = { receipt };
  const { ok, steps } = await verdictOf(async (report) => {
    const claims = await verifyReceipt(receipt, { keys });
    if (claims.id !== receiptId) refute("The receipt is for another call.");
    report.proved(signed(claims));
    if (exchange) {
      checkBodies(claims, { salt: exchange.salt, request: exchange.request });
      report.proved("It is for the exact bytes that this browser sent.");
    }
    learnt.costPico = claims.cost_pico;
    if (exchange) checkReply(claims, exchange, report);
    else report.notProved("That it is for this message and reply: their exact bytes are no longer here.");
  });
  const isWhole = steps.every(({ status }) => status === "proved");
  return { ...learnt, steps, mark: !ok ? "failed" : isWhole ? "verified" : "signed" };
}

function checkReply(claims: ReceiptClaims, { salt, response, hasEnded }: Exchange, report: Report): void {
  if (hasEnded || response.length >= claims.response_bytes) {
    checkBodies(claims, { salt, response });
    report.proved("It is for the exact bytes of the reply that arrived.");
  } else {
    report.notProved(
      `That it is for the text shown. It covers the ${count(claims.response_bytes)} bytes that the gateway had sent, and only ${count(response.length)} had arrived when the reply was cut off. All that was sent is charged.`,
    );
  }
}

function signed({ model, provider, lane, attestation, tokens, estimated, cost_pico }: ReceiptClaims): string {
  const where = `${model} at ${provider}, on the ${lane} lane${attestation?.simulated ? " with a simulated attestation" : ""}`;
  const used = `${estimated ? "an estimated " : ""}${count(tokens.prompt)} tokens in and ${count(tokens.completion)} out`;
  return `A key that this gateway publishes signed the receipt. It says: ${where}, ${used}, for ${exactUsd(BigInt(cost_pico))}.`;
}
