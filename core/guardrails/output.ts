import type { ModelRequest } from "../calls/request.ts";
import { anthropicGuard } from "../dialects/anthropic/guard.ts";
import { ollamaGuard } from "../dialects/ollama/guard.ts";
import { openAiGuard } from "../dialects/openai/guard.ts";
import { responsesGuard } from "../dialects/responses/guard.ts";
import type { JsonObject } from "../json/types.ts";
import { Screen } from "./screen.ts";

/**
 * Screens one answer in the caller's dialect, after any translation, so that a provider's dialect
 * makes no difference. Each method throws a `WaybillError` at what is to be blocked.
 */
export interface ReplyGuard {
  whole(reply: JsonObject): JsonObject;
  /** Gives what to send in an event's place. */
  event(event: JsonObject): JsonObject[];
  /** Gives what is still held. Asked only of a stream that came whole. */
  end(): JsonObject[];
}

const GUARDS = {
  openai: openAiGuard,
  responses: responsesGuard,
  anthropic: anthropicGuard,
  ollama: ollamaGuard,
};

/** Null if there is nothing to look for. */
export function replyGuard({ shaping, operation, dialect, parameters }: ModelRequest): ReplyGuard | null {
  if (!shaping?.guardrails || operation === "embedding" || operation === "rerank") return null;
  const screen = new Screen(shaping.guardrails, "output");
  return screen.isIdle ? null : GUARDS[dialect](screen, parameters.includes("response_format"));
}
