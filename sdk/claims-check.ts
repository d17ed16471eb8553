import { claimsIn, unverified } from "../core/proofs/receipt.ts";
import { receiptInStream } from "../core/proofs/stream-end.ts";
import type { ReceiptClaims } from "../core/receipts/claims.ts";
import { isStream } from "./model-routes.ts";

/**
 * The same reply, whose body ends only once its receipt's claims have passed. It must go on through
 * `verifyingFetch`, which holds the end back until then, and refuses a receipt that is missing or forged.
 */
export function checkingClaims(reply: Response, check: (claims: ReceiptClaims) => unknown): Response {
  if (!reply.ok || !reply.body) return reply;
  const decoder = isStream(reply) ? new TextDecoder() : null;
  let text = "";
  const checking = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, out) {
      text += decoder?.decode(chunk, { stream: true }) ?? "";
      out.enqueue(chunk);
    },
    async flush() {
      const receipt = decoder ? receiptInStream(text) : reply.headers.get("x-receipt");
      if (receipt) await check(claimsIn(unverified(receipt).payload));
    },
  });
  return new Response(reply.body.pipeThrough(checking), reply);
}
