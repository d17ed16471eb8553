import type { Attempt } from "../../core/calls/attempt.ts";
import type { Source } from "../../core/calls/generation.ts";
import type { ModelRequest } from "../../core/calls/request.ts";
import type { Offer } from "../../core/catalogue/catalogue.ts";
import type { ClientCodec, ReplyLabel } from "../../core/dialects/codec.ts";
import type { Crossing } from "../../core/dialects/translate-reply.ts";
import type { Plan } from "../../core/routing/plan.ts";
import type { Context } from "../context.ts";
import type { Signer } from "../keyring/keyring.ts";
import type { HealthBoard } from "../routing/health.ts";
import type { Trace } from "../tracing/trace.ts";
import type { Footprint } from "./footprint.ts";
import type { Keeper } from "./keeper.ts";
import type { Payer } from "./payer.ts";
import type { Upstream } from "./upstream.ts";

const MAX_DROPPED_NAMES = 32;

/** An admitted call: what each later stage of the pipeline works from. */
export interface Call {
  ctx: Context;
  id: string;
  startedAt: number;
  client: ClientCodec;
  request: ModelRequest;
  plan: Plan;
  upstream: Upstream;
  payer: Payer;
  keeper?: Keeper;
  source?: Source;
  signer: Signer;
  health: HealthBoard;
  /** Goes to the caller and nowhere else, so that a stored hash cannot confirm a guessed prompt. */
  salt: string;
  requestSha256: string;
  decisionTag?: string;
  /** Aborts when the caller leaves, or its agent is stopped. */
  departure: AbortController;
  /** The attempts that have ended. */
  attempts: Attempt[];
  trace: Trace | null;
  footprint: Footprint;
}

export function labelOf(call: Call, offer: Offer | null): ReplyLabel {
  const model = (offer ?? call.plan.offers[0])?.model ?? "";
  return { id: call.id, createdAt: call.startedAt, model, provider: offer?.provider.id ?? null };
}

export function crossingOf(call: Call, { offer, reading }: Pick<Crossing, "offer" | "reading">): Crossing {
  return { client: call.client, offer, reading, label: labelOf(call, offer) };
}

/** A name may be any text of the caller's, and a header takes only a little, in ASCII. */
function droppedHeader(dropped: string[]): string {
  const names = dropped.slice(0, MAX_DROPPED_NAMES).map((name) => name.slice(0, 64).replace(/[^\w.-]/g, "_"));
  return [...names, ...(dropped.length > MAX_DROPPED_NAMES ? ["..."] : [])].join(", ");
}

export function replyHeaders(call: Call, contentType: string, unsent: string[]): Record<string, string> {
  const { shaping } = call.request;
  const dropped = shaping ? [...shaping.dropped, ...unsent] : unsent;
  return {
    "content-type": contentType,
    // A proxy that compresses a stream also buffers it.
    "cache-control": "no-store, no-transform",
    "x-receipt-id": call.id,
    "x-receipt-salt": call.salt,
    ...call.upstream.headers,
    ...(shaping?.saved && { "x-waybill-saved": shaping.saved }),
    ...(shaping?.redacted.length && { "x-waybill-redacted": shaping.redacted.join(", ") }),
    ...(dropped.length > 0 && { "x-waybill-dropped": droppedHeader(dropped) }),
  };
}
