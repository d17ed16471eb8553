import { hex } from "@scure/base";
import { encode } from "cborg";
import * as z from "zod";
import { Sha256 } from "../tlog/entries.ts";
import { leafHash } from "../tlog/merkle.ts";
import { ReceiptClaims } from "./claims.ts";
import { EDDSA, LABELS, type Sign1 } from "./cose.ts";

export const SHAREABLE_TYPE = "application/waybill-receipt+cose";

/** No cost and no length, since either would give the exact counts away. */
export const ShareableClaims = ReceiptClaims.pick({
  v: true,
  id: true,
  iat: true,
  model: true,
  provider: true,
  lane: true,
  complete: true,
  decision_tag: true,
  request_sha256: true,
  response_sha256: true,
}).extend({
  tokens: z.object({ prompt: z.int(), completion: z.int() }).describe("Each rounded up to a power of two."),
  receipt_leaf: Sha256.describe("The full receipt's leaf hash, from which its public proof starts."),
});
export type ShareableClaims = z.infer<typeof ShareableClaims>;

export function powerOfTwoFrom(count: number): number {
  let power = 1;
  while (power < count) power *= 2;
  return count === 0 ? 0 : power;
}

export function shareableClaims(receipt: string, claims: ReceiptClaims): ShareableClaims {
  const { prompt, completion } = claims.tokens;
  const tokens = { prompt: powerOfTwoFrom(prompt), completion: powerOfTwoFrom(completion) };
  return ShareableClaims.parse({ ...claims, tokens, receipt_leaf: hex.encode(leafHash(receipt)) });
}

export function unsignedShareable(claims: ShareableClaims, kid: string): Omit<Sign1, "signature"> {
  const header = new Map<number, unknown>([
    [LABELS.alg, EDDSA],
    [LABELS.kid, new TextEncoder().encode(kid)],
    [LABELS.typ, SHAREABLE_TYPE],
  ]);
  return { header: encode(header), payload: encode(claims) };
}
