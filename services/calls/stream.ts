import { MAX_CACHED_REPLY_BYTES } from "../../core/cache/limits.ts";
import { failure } from "../../core/calls/attempt.ts";
import { isTranslated, upstreamRequest } from "../../core/dialects/translate-request.ts";
import { type Problem, WaybillError } from "../../core/errors.ts";
import { MAX_REPLAYED_STREAM_BYTES } from "../../core/limits.ts";
import { formatUsd, type Pico } from "../../core/money/pico.ts";
import { SECOND_MS } from "../../core/time.ts";
import { haltIn, watchForHalt } from "../agents/halt.ts";
import { describeError, log } from "../log.ts";
import { problemOf } from "../problems.ts";
import { within } from "../within.ts";
import { type Call, labelOf, replyHeaders } from "./call.ts";
import type { Exchange } from "./exchange.ts";
import { firstToAnswer } from "./fallback.ts";
import { Inlet } from "./inlet.ts";
import { Outlet } from "./outlet.ts";
import { Scribe } from "./scribe.ts";
import { type Cut, settleCall } from "./settlement.ts";
import { withheldProblem } from "./withheld.ts";

/** Long enough for most failures to get their true status; short enough for clients and proxies. */
const HOLD_STATUS_MS = 10 * SECOND_MS;

/** A read and a write cost far more than an event does, so events that follow closely go together. */
const GATHER_MS = 4;

/** Text that is built a token at a time is a string and a link for each. */
const KEPT_TOKEN_BYTES = 48;

const utf8 = new TextEncoder();

type Opened = { exchange: Exchange; content: Inlet };

export async function serveStream(call: Call): Promise<Response> {
  const unwatch = watchForHalt(call);
  const opening = firstToAnswer(call, Inlet.open).catch((error) => {
    unwatch();
    const halt = haltIn(call);
    throw halt ? new WaybillError(halt) : error;
  });
  const opened = await within(HOLD_STATUS_MS, opening);
  const outlet = new Outlet(call);
  if (!opened) outlet.keepAlive();
  const dropped = opened?.exchange.dropped ?? droppedByAnyOffer(call);
  const headers = replyHeaders(call, call.client.streamType, dropped);
  call.ctx.background(
    "stream",
    relay(call, opening, outlet, headers).finally(() => {
      unwatch();
      call.footprint.end();
    }),
  );
  return new Response(outlet.body, { headers });
}

/** For headers that must go out before we know which provider will serve. */
function droppedByAnyOffer({ plan, request }: Call): string[] {
  return [...new Set(plan.offers.flatMap((offer) => upstreamRequest(request, offer).dropped))];
}

/** The status has been sent, so from here on an error is an event. */
async function relay(
  call: Call,
  opening: Promise<Opened>,
  outlet: Outlet,
  headers: Record<string, string>,
): Promise<void> {
  let writer = call.client.writeStream(call.request, labelOf(call, null));
  try {
    const { exchange, content: inlet } = await opening;
    writer = call.client.writeStream(call.request, labelOf(call, exchange.offer));
    const scribe = new Scribe(call, exchange, writer);
    call.trace?.notePrompt();
    call.footprint.letGoOfPrompt(call.request);
    const cut = await pump(call, exchange, inlet, outlet, scribe);
    exchange.end(cut?.kind === "failure" ? cut.code : "ok");
    outlet.seal();

    const reply = await settleCall(call, exchange, cut, (bill) => {
      const covered = scribe.closing + writer.bill(bill);
      const terminal = (receipt: string) =>
        cut ? writer.error(brokenOff(call, cut, bill.costPico), receipt) : writer.end(receipt, bill);
      return {
        digest: outlet.digestWith(covered),
        signed: (receipt) => ({ headers, body: utf8.encode(covered + terminal(receipt)) }),
      };
    });
    if (!cut) await call.upstream.served?.(exchange);
    await outlet.close(reply.body);
  } catch (error) {
    await outlet.close(utf8.encode(writer.error(problemOf(error))));
  }
}

/** Carries events until the stream ends, and gives what cut it short. It never throws: content is owed for. */
async function pump(
  call: Call,
  exchange: Exchange,
  inlet: Inlet,
  outlet: Outlet,
  scribe: Scribe,
): Promise<Cut | null> {
  const { signal } = exchange;
  let stopWaiting = () => {};
  signal.addEventListener("abort", () => stopWaiting());
  try {
    for (;;) {
      let text = "";
      for (const event of inlet.take()) text += scribe.event(event);
      const taken = text === "" ? null : outlet.send(text);
      call.footprint.keeps(keptBytes(call, exchange, inlet, outlet));
      if (inlet.ending === null) scribe.end();
      if (scribe.withheld) return scribe.withheld;
      if (inlet.ending !== undefined) return inlet.ending;
      if (taken) {
        if (signal.aborted) return exchange.interruption();
        // Nothing more is read until the caller has taken this, which is the back-pressure.
        const wasTaken = await new Promise<boolean>((resolve) => {
          stopWaiting = () => resolve(false);
          void taken.then(() => resolve(true));
        });
        // Time that ran out while we waited for the caller is no fault of the provider's.
        if (!wasTaken) return failure("caller_left");
        if (!inlet.isBehind) await scheduler.wait(GATHER_MS);
      }
      await inlet.read();
    }
  } catch (error) {
    log("background_failed", { task: "stream", ...describeError(error) });
    return failure("malformed_reply");
  }
}

/** What a stream keeps of its own reply: for a retry, for the cache, and for a codec that repeats it at the end. */
function keptBytes(
  { keeper, upstream, request }: Call,
  exchange: Exchange,
  inlet: Inlet,
  outlet: Outlet,
): number {
  const isRepeated = request.dialect === "responses" || isTranslated(request, exchange.offer);
  return (
    (keeper?.streamed ? Math.min(outlet.bytesSent, MAX_REPLAYED_STREAM_BYTES) : 0) +
    (upstream.received ? Math.min(inlet.bytesRead, MAX_CACHED_REPLY_BYTES) : 0) +
    (isRepeated ? exchange.reading.meter.deliveredTokens * KEPT_TOKEN_BYTES : 0)
  );
}

function brokenOff(call: Call, cut: Cut, costPico: Pico): Problem {
  if (cut.kind === "withheld") return withheldProblem(cut, call.id, costPico);
  const { code } = cut;
  const billing = `You were charged $${formatUsd(costPico)} for what the model wrote before that.`;
  const halt = haltIn(call);
  if (halt) return { ...halt, billing };
  if (code === "caller_left")
    return { type: "caller_left", message: "The stream was not read in time.", billing };
  return {
    type: code === "timeout" ? "provider_timeout" : "provider_error",
    message: `The provider's stream broke off before its end (${code}). Send the request again, under a new Idempotency-Key if it had one.`,
    billing,
  };
}
