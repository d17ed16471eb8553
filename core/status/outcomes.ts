import { type Attempt, type AttemptCode, blamesProvider } from "../calls/attempt.ts";
import type { Generation } from "../calls/generation.ts";
import type { ModelRequest } from "../calls/request.ts";
import { ERROR_STATUS, type ErrorType } from "../errors.ts";

export const SURFACES = ["chat", "responses", "messages", "ollama", "embeddings", "rerank", "batch"] as const;
export type Surface = (typeof SURFACES)[number];

const BY_DIALECT = {
  openai: "chat",
  responses: "responses",
  anthropic: "messages",
  ollama: "ollama",
} as const;

/** A schedule's run is a chat call. */
export function surfaceOf(request: Pick<ModelRequest, "dialect" | "operation">, sourceId = ""): Surface {
  if (sourceId.startsWith("batch_")) return "batch";
  if (request.operation === "embedding") return "embeddings";
  return request.operation === "rerank" ? "rerank" : BY_DIALECT[request.dialect];
}

/** `broken` is a reply that its provider broke off. A call that gave none is `declined`, or has its error's type. */
export type CallOutcome = "served" | "broken" | "declined" | ErrorType;

export function outcomeOfServed({ complete, finishReason }: Generation): CallOutcome {
  // One that its caller left, or that a guardrail stopped, is not complete either.
  return complete || finishReason !== "error" ? "served" : "broken";
}

const OF_OWN_KEY: AttemptCode[] = ["rate_limited", "unauthorized", "out_of_credit", "not_found"];

/** A failed call is free, so one that any account can bring about at will must not count against everyone. */
export function outcomeOfUnserved(cause: ErrorType, attempts: Attempt[]): CallOutcome {
  const isProviders = cause === "provider_error" || cause === "provider_rate_limited";
  const isOwnDoing = attempts.every(
    ({ byok, code }) => (byok && OF_OWN_KEY.includes(code)) || !blamesProvider(code),
  );
  return isProviders && attempts.length > 0 && isOwnDoing ? "declined" : cause;
}

/** Whether it counts against availability. A caller's own mistakes and limits do not. */
export function isFailure(outcome: CallOutcome): boolean {
  if (outcome === "served" || outcome === "declined") return false;
  return outcome === "broken" || outcome === "provider_rate_limited" || ERROR_STATUS[outcome] >= 500;
}

/** Null if there was no call to judge by. */
export function availabilityOf({ served, failed }: { served: number; failed: number }): number | null {
  return served + failed === 0 ? null : served / (served + failed);
}
