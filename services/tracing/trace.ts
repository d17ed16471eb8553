import type { Generation } from "../../core/calls/generation.ts";
import { Meter } from "../../core/calls/meter.ts";
import type { ModelRequest } from "../../core/calls/request.ts";
import type { JsonObject } from "../../core/json/types.ts";
import { OPERATION_NAMES, outcomeAttributes, requestAttributes } from "../../core/tracing/attributes.ts";
import { inputMessages, Transcript } from "../../core/tracing/content.ts";
import { collectorOf, type Tracing, tracesUrl } from "../../core/tracing/destination.ts";
import { type Attributes, readTraceparent, type Span } from "../../core/tracing/otlp.ts";
import { randomHex } from "../bytes.ts";
import type { Context } from "../context.ts";
import { describeError, log } from "../log.ts";
import { exportSpan } from "./export.ts";

interface Traced {
  id: string;
  accountId: string;
  request: ModelRequest;
  /** The first that the plan tries. */
  model: string;
  startedAt: number;
  traceparent: string | undefined;
  /** The key's own destination. */
  tracing: Tracing | undefined;
}

/** Null unless someone is to be told of the call. Nobody is of one on a private lane. */
export function beginTrace(ctx: Context, traced: Traced): Trace | null {
  const isWanted = traced.tracing || ctx.config.OTEL_EXPORTER_OTLP_ENDPOINT;
  return isWanted && !traced.request.lane ? new Trace(ctx, traced) : null;
}

/** One call's span. No method throws, or waits for anything. */
export class Trace {
  readonly #ctx: Context;
  readonly #traced: Traced;
  #transcript: Transcript | null = null;
  #input: string | null = null;

  constructor(ctx: Context, traced: Traced) {
    const { id, request, tracing } = traced;
    this.#ctx = ctx;
    this.#traced = traced;
    if (tracing?.include_content && (request.operation === "chat" || request.operation === "completion"))
      this.#transcript = new Transcript({ callId: id, request, meter: new Meter() });
  }

  /** Given what the caller is given, once that has been written. */
  note(part: "whole" | "event", json: JsonObject): void {
    try {
      this.#transcript?.[part](json);
    } catch (error) {
      this.#transcript = null;
      report(error);
    }
  }

  /** Takes what the span will need of the prompt, which is about to be forgotten. */
  notePrompt(): void {
    try {
      if (this.#traced.tracing?.include_content) this.#input = inputMessages(this.#traced.request);
    } catch (error) {
      report(error);
    }
  }

  end(generation: Generation, error: string | undefined): void {
    try {
      this.#export(this.#spanOf(generation, error), generation);
    } catch (fault) {
      report(fault);
    }
  }

  #spanOf(generation: Generation, error: string | undefined): Span {
    const { request, model, startedAt, traceparent } = this.#traced;
    const parent = readTraceparent(traceparent);
    return {
      traceId: parent?.traceId ?? randomHex(16),
      spanId: randomHex(8),
      parentSpanId: parent?.spanId,
      name: `${OPERATION_NAMES[request.operation]} ${model}`,
      startedAt,
      endedAt: Date.now(),
      error,
      attributes: { ...requestAttributes(request, model), ...outcomeAttributes(generation) },
    };
  }

  #export(span: Span, generation: Generation): void {
    const { OTEL_EXPORTER_OTLP_ENDPOINT: endpoint, OTEL_EXPORTER_OTLP_HEADERS: headers = {} } =
      this.#ctx.config;
    const { accountId, request, tracing } = this.#traced;
    const having = (more: Attributes) => ({ ...span, attributes: { ...span.attributes, ...more } });
    if (endpoint) {
      const collector = { url: tracesUrl(endpoint), headers, chosenBy: "operator" } as const;
      exportSpan(this.#ctx, collector, having({ "waybill.account": accountId }));
    }
    if (!tracing) return;
    const { saved, redacted = [] } = request.shaping ?? {};
    const own = {
      "waybill.saved": saved,
      "waybill.redacted": redacted.length > 0 ? redacted : undefined,
      ...(tracing.include_content && this.#content(tracing, generation)),
    };
    exportSpan(this.#ctx, collectorOf(tracing), having(own));
  }

  #content({ type }: Tracing, { provider, finishReason }: Generation): Attributes {
    const input = this.#input ?? inputMessages(this.#traced.request);
    const output = provider === null ? undefined : this.#transcript?.messages(finishReason);
    return type === "langfuse"
      ? { "langfuse.observation.input": input, "langfuse.observation.output": output }
      : { "gen_ai.input.messages": input, "gen_ai.output.messages": output };
  }
}

function report(error: unknown): void {
  log("background_failed", { task: "tracing", ...describeError(error) });
}
