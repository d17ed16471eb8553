import type { Source } from "../../core/calls/generation.ts";
import type { ModelRequest } from "../../core/calls/request.ts";
import type { ClientCodec } from "../../core/dialects/codec.ts";
import { type Approach, stricter, UNATTENDED } from "../../core/lanes/lanes.ts";
import { SALT_BYTES } from "../../core/receipts/claims.ts";
import type { Waiting } from "../agents/plea.ts";
import { randomHex } from "../bytes.ts";
import { catalogue } from "../catalogue/catalogue.ts";
import type { Context } from "../context.ts";
import { keyring } from "../keyring/keyring.ts";
import { problemOf } from "../problems.ts";
import { saltedDigest } from "../receipts/digest.ts";
import { health } from "../routing/health.ts";
import { countUnserved } from "../status/counts.ts";
import { beginTrace } from "../tracing/trace.ts";
import { type Admitted, planAndAdmit } from "./admission.ts";
import type { Call } from "./call.ts";
import { Footprint } from "./footprint.ts";
import { type Keeper, newCallId } from "./keeper.ts";
import { type Payer, Planned } from "./payer.ts";
import { serveStream } from "./stream.ts";
import { type Lookup, PROVIDERS } from "./upstream.ts";
import { serveWhole } from "./whole.ts";

export interface Order {
  client: ClientCodec;
  /** The request as it was sent: the receipt covers these bytes. */
  body: Uint8Array;
  /** Called once the pipeline has no more use for `body`. */
  onBodyRead?(): void;
  headers?: Record<string, string>;
  payer: Payer;
  approach?: Approach;
  /** Aborts when the caller leaves. */
  signal: AbortSignal;
  /** A SHA-256 of the caller's, to sign into the receipt. */
  decisionTag?: string;
  /** Given only by a caller that can send the same request again, once it is approved. */
  waiting?: Waiting;
  keeper?: Keeper;
  /** For a call that no request is waiting for: what it is a part of, and its discount. */
  source?: Source;
  /** Looks in the response cache. Null for a request that does not ask for it. Never asked on a private lane. */
  lookUp?(request: ModelRequest): Promise<Lookup> | null;
  /** Shown the request as the account's settings have shaped it, before each ADMIT. */
  onShaped?(request: ModelRequest): void;
  /** And then with its plan, if it has one. */
  onPlanned?(planned: Admitted): void;
}

/**
 * The one way to call a model: parse, shape, plan, admit, try providers, meter, sign, settle.
 * Throws a `WaybillError` if the call fails before its reply has begun. One with `billing` may have been charged.
 */
export function runCall(ctx: Context, order: Order): Promise<Response> {
  const footprint = new Footprint(ctx);
  const reply = admit(ctx, order, footprint).then((call) =>
    call.request.stream ? serveStream(call) : serveWhole(call),
  );
  // The platform stops a request whose caller has left, and that must not leave a hold open.
  ctx.background(
    "call",
    reply.catch(() => footprint.end()),
  );
  return reply;
}

async function admit(ctx: Context, order: Order, footprint: Footprint): Promise<Call> {
  const {
    client,
    body,
    headers: { traceparent, ...headers } = {},
    payer,
    approach = UNATTENDED,
    signal,
    decisionTag,
    keeper,
    source,
  } = order;
  const startedAt = Date.now();
  const asked = footprint.parse(body, (json) => client.parse(json, headers));
  const salt = randomHex(SALT_BYTES);
  const requestSha256 = saltedDigest(salt, body).sha256;
  order.onBodyRead?.();
  // The catalogue is for planning. Asking here lets a new isolate load everything at once.
  const [board, { signer }] = await Promise.all([health.get(ctx), keyring.get(ctx), catalogue.get(ctx)]);
  const id = keeper?.callId ?? newCallId(startedAt);
  let shaped = asked;
  const { request, plan, lookup, tracing } = await planAndAdmit(ctx, {
    id,
    request: asked,
    payer,
    approach,
    startedAt,
    waiting: order.waiting,
    lookUp: order.lookUp,
    onShaped(request) {
      shaped = request;
      order.onShaped?.(request);
    },
    onPlanned: order.onPlanned,
    discountBps: source?.discountBps,
  }).catch((error) => {
    const isPublic = stricter(approach.lane, asked.preferences.lane) === "public";
    if (isPublic && !(error instanceof Planned))
      countUnserved({ ctx, request: shaped, source }, problemOf(error).type);
    throw error;
  });
  ctx.memory.isAdmitted = true;
  const model = plan.offers[0]?.model ?? "";
  const traced = { id, accountId: payer.accountId, request, model, startedAt, traceparent, tracing };

  const departure = new AbortController();
  if (signal.aborted) departure.abort();
  signal.addEventListener("abort", () => departure.abort());
  return {
    ctx,
    id,
    startedAt,
    client,
    request,
    plan,
    upstream: lookup?.upstreamFor(plan) ?? PROVIDERS,
    payer,
    keeper,
    source,
    signer,
    health: board,
    salt,
    requestSha256,
    decisionTag,
    departure,
    attempts: [],
    trace: beginTrace(ctx, traced),
    footprint,
  };
}
