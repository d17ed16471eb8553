import { type Failure, failure } from "../calls/attempt.ts";
import type { Meter } from "../calls/meter.ts";
import type { ModelRequest } from "../calls/request.ts";
import { nonEmptyString } from "../json/types.ts";
import { utf8Length } from "../text.ts";
import type { StreamStep } from "./codec.ts";

// What every provider codec needs in order to read a reply.

/** No call uses a billion tokens; a larger count is a provider's fault, and is treated as unreported. */
const MAX_COUNT = 1_000_000_000;

const MAX_MESSAGE_CHARS = 2000;

/** Why a whole reply that is not a JSON object failed. */
export function unparsedReply(text: string): Failure {
  return failure(text.trim() === "" ? "empty_reply" : "malformed_reply");
}

/** What an event that is not a JSON object means. Proxies add OpenAI's `[DONE]` to every dialect. */
export function unparsedEvent(data: string, eventName: string | undefined): StreamStep {
  if (data.trim() === "[DONE]") return { kind: "end" };
  if (eventName === "error") return failure("error_in_reply");
  return data.trim() === "" || eventName === "ping" ? { kind: "nothing" } : failure("malformed_reply");
}

/** As much of a provider's error message as a caller is shown. */
export function errorMessage(value: unknown): string | undefined {
  return nonEmptyString(value)?.slice(0, MAX_MESSAGE_CHARS);
}

export function tokenCount(value: unknown): number | undefined {
  const number = typeof value === "string" && /^\d+$/.test(value) ? Number(value) : value;
  const isCount =
    typeof number === "number" && Number.isInteger(number) && number >= 0 && number <= MAX_COUNT;
  return isCount ? number : undefined;
}

export function bytesOf(value: unknown): number {
  return typeof value === "string" ? utf8Length(value) : 0;
}

/**
 * Whether a finished reply is an answer. One without output is, if the model ran out of tokens
 * (hidden reasoning can use them all), was filtered, or may have met a stop sequence at once.
 */
export function isAnswer(meter: Meter, request: ModelRequest): boolean {
  if (meter.hasOutput || meter.finishReason === "length" || meter.finishReason === "content_filter")
    return true;
  return meter.finishReason === "stop" && request.parameters.includes("stop");
}

/** An id for a tool call that came without one. A client needs it to send the result back. */
export function toolCallId(callId: string, choice: number, index: number): string {
  return `call_${callId.slice(-20)}_${choice}_${index}`;
}
