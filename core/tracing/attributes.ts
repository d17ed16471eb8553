import type { Generation } from "../calls/generation.ts";
import type { ModelRequest, Operation } from "../calls/request.ts";
import { objectOrEmpty } from "../json/types.ts";
import { usdNumber } from "../money/pico.ts";
import { SECOND_MS } from "../time.ts";
import type { Attributes } from "./otlp.ts";

// OpenTelemetry's conventions for GenAI client spans. Nothing here is text that a caller typed.

/** The conventions have no name for a rerank, and allow one's own. */
export const OPERATION_NAMES: Record<Operation, string> = {
  chat: "chat",
  completion: "text_completion",
  embedding: "embeddings",
  rerank: "rerank",
};

const SAMPLING = ["temperature", "top_p", "frequency_penalty", "presence_penalty"];

const integer = (value: unknown) => (Number.isSafeInteger(value) ? BigInt(Number(value)) : undefined);
const double = (value: unknown) => (typeof value === "number" && Number.isFinite(value) ? value : undefined);

/** `model` is the catalogue's id for the first that was asked for. */
export function requestAttributes(request: ModelRequest, model: string): Attributes {
  const { dialect, operation, body, size, stream, parameters } = request;
  const options = dialect === "ollama" ? objectOrEmpty(body.options) : body;
  return {
    "gen_ai.operation.name": OPERATION_NAMES[operation],
    "gen_ai.request.model": model,
    "gen_ai.request.stream": stream || undefined,
    "gen_ai.request.max_tokens": integer(size.outputLimit),
    "gen_ai.request.choice.count": size.choices > 1 ? integer(size.choices) : undefined,
    "gen_ai.request.seed": integer(options.seed),
    "gen_ai.request.top_k": integer(options.top_k),
    ...Object.fromEntries(SAMPLING.map((name) => [`gen_ai.request.${name}`, double(options[name])])),
    "gen_ai.output.type": parameters.includes("response_format") ? "json" : undefined,
    "waybill.dialect": dialect,
  };
}

export function outcomeAttributes(generation: Generation): Attributes {
  const { id, provider, attempts, usage, finishReason, firstTokenMs, costPico } = generation;
  const paperwork = {
    "gen_ai.provider.name": provider ?? attempts.at(-1)?.provider ?? "waybill",
    "gen_ai.response.id": id,
    "waybill.attempts": attempts.map((attempt) => `${attempt.provider}: ${attempt.code}`),
    "waybill.cost_pico": String(costPico),
    "waybill.source": generation.source?.id,
  };
  if (provider === null) return paperwork;
  return {
    ...paperwork,
    "gen_ai.response.model": generation.model,
    "gen_ai.response.finish_reasons": finishReason ? [finishReason] : undefined,
    "gen_ai.response.time_to_first_chunk": firstTokenMs === null ? undefined : firstTokenMs / SECOND_MS,
    "gen_ai.usage.input_tokens": integer(usage.prompt),
    "gen_ai.usage.output_tokens": integer(usage.completion),
    "gen_ai.usage.cache_read.input_tokens": integer(usage.cacheRead || null),
    "gen_ai.usage.cache_write.input_tokens": integer(usage.cacheWrite || null),
    "gen_ai.usage.reasoning.output_tokens": integer(usage.reasoning || null),
    // Not in the conventions. Langfuse reads it, and would otherwise guess from its own prices.
    "gen_ai.usage.cost": usdNumber(costPico),
    "waybill.usage_estimated": generation.usageEstimated,
    "waybill.cached": generation.cached,
  };
}
