import * as z from "zod";
import { upstreamPico } from "../byok/own-key.ts";
import type { Generation } from "../calls/generation.ts";
import { FINISH_REASONS } from "../calls/meter.ts";
import { PicoText } from "../money/amounts.ts";
import { unixSeconds } from "../time.ts";
import { Sha256 } from "../tlog/entries.ts";

const RECEIPT_VERSION = 1;
export const RECEIPT_TYPE = "waybill-receipt+jwt";
export const SALT_BYTES = 16;

/** The last second that a `Date` can hold. */
const MAX_UNIX_SECONDS = 8.64e12;

const Count = z.int().nonnegative();

/** A leaf of a price list, by the list's root. */
const PriceRef = z.object({ list: Sha256, index: Count });
export type PriceRef = z.infer<typeof PriceRef>;

/** The payload of a receipt; docs/receipts.md specifies it. Later versions may add claims. */
export const ReceiptClaims = z.object({
  v: z.literal(RECEIPT_VERSION),
  id: z.string(),
  iat: Count.max(MAX_UNIX_SECONDS),
  model: z.string(),
  provider: z.string(),
  lane: z.string(),
  route: z.object({ reason: z.string(), failed: z.array(z.string()).optional() }).optional(),
  attestation: z.object({ sha256: Sha256, simulated: z.literal(true).optional() }).optional(),
  decision_tag: Sha256.optional(),
  tokens: z.object({
    prompt: Count,
    completion: Count,
    reasoning: Count,
    cache_read: Count,
    cache_write: Count,
    cache_write_1h: Count.optional(),
  }),
  images: Count,
  search_units: Count.optional(),
  estimated: z.boolean(),
  cost_pico: PicoText,
  uncovered_pico: PicoText.optional(),
  price: PriceRef.optional(),
  discount_bps: Count.optional(),
  cached: z.literal(true).optional(),
  byok: z.literal(true).optional(),
  upstream_pico: PicoText.optional(),
  finish_reason: z.enum(FINISH_REASONS).nullable(),
  complete: z.boolean(),
  request_sha256: Sha256,
  response_sha256: Sha256,
  response_bytes: Count,
});
export type ReceiptClaims = z.infer<typeof ReceiptClaims>;

/** A receipt says what was served and what it cost. It never says who paid. */
export function claimsOf(
  generation: Generation,
  particulars: Pick<ReceiptClaims, "request_sha256" | "price" | "route" | "attestation" | "decision_tag">,
  response: { sha256: string; bytes: number },
  now: number,
): ReceiptClaims {
  const { prompt, completion, reasoning, cacheRead, cacheWrite, cacheWrite1h, images } = generation.usage;
  return {
    v: RECEIPT_VERSION,
    id: generation.id,
    iat: unixSeconds(now),
    model: generation.model,
    provider: generation.provider ?? "",
    lane: generation.lane ?? "public",
    tokens: {
      prompt,
      completion,
      reasoning,
      cache_read: cacheRead,
      cache_write: cacheWrite,
      cache_write_1h: cacheWrite1h || undefined,
    },
    images,
    search_units: generation.usage.searchUnits || undefined,
    estimated: generation.usageEstimated,
    cost_pico: generation.costPico.toString(),
    uncovered_pico: generation.uncoveredPico > 0n ? generation.uncoveredPico.toString() : undefined,
    discount_bps: generation.source?.discountBps || undefined,
    cached: generation.cached,
    ...(generation.byok && { byok: true, upstream_pico: upstreamPico(generation.byok).toString() }),
    finish_reason: generation.finishReason,
    complete: generation.complete,
    ...particulars,
    response_sha256: response.sha256,
    response_bytes: response.bytes,
  };
}
