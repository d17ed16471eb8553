import { type Failure, failure } from "../../calls/attempt.ts";
import type { FinishReason, Meter } from "../../calls/meter.ts";
import type { ModelRequest } from "../../calls/request.ts";
import { parseExactObject } from "../../json/parse.ts";
import { isObject, type JsonObject, nonEmptyString, objectOrEmpty, objectsIn } from "../../json/types.ts";
import type { Reading, WholeReply } from "../codec.ts";
import { argumentsObject, joinTurns } from "../neutral/turns.ts";
import { bytesOf, isAnswer, toolCallId, unparsedReply } from "../reading.ts";
import { errorIn } from "./errors.ts";
import { hasResults } from "./thinking.ts";
import { readUsage } from "./usage.ts";

export const FINISHES = new Map<unknown, FinishReason>([
  ["end_turn", "stop"],
  ["stop_sequence", "stop"],
  ["pause_turn", "stop"],
  ["compaction", "stop"],
  ["schema_enforcement_failed", "stop"],
  ["tool_use", "tool_calls"],
  ["max_tokens", "length"],
  ["model_context_window_exceeded", "length"],
  ["server_timeout", "length"],
  ["refusal", "content_filter"],
]);

export function readReply(text: string, reading: Reading): WholeReply | Failure {
  const { meter, callId } = reading;
  const body = parseExactObject(text);
  if (!body) return unparsedReply(text);
  const error = errorIn(body);
  if (error) return error;

  const content = objectsIn(body.content).map((block, index) => repairBlock(block, callId, index));
  for (const block of content) meter.countOutput(blockBytes(block));
  meter.report(readUsage(objectOrEmpty(body.usage)));
  // The body parsed, so it was not cut short: a missing reason is only an omission.
  const implied = content.some(({ type }) => type === "tool_use") ? "tool_use" : "end_turn";
  const reason = nonEmptyString(body.stop_reason) ?? implied;
  readFinish(reason, meter);
  if (!hasAnswered(reading) || (!meter.hasOutput && !body.stop_reason)) return failure("empty_reply");
  return { kind: "reply", body: { ...body, content, stop_reason: reason } };
}

export function readFinish(reason: unknown, meter: Meter): void {
  if (!nonEmptyString(reason)) return;
  meter.finish(FINISHES.get(reason) ?? "stop", FINISHES.has(reason) ? String(reason) : null);
}

/** Claude may have nothing to add to a tool's result. That ends the loop, where an error would be retried. */
export function hasAnswered({ meter, request }: Reading): boolean {
  return isAnswer(meter, request) || (meter.nativeFinishReason === "end_turn" && endsInResults(request));
}

function endsInResults(request: ModelRequest): boolean {
  // A request that passes through may have no neutral form.
  if (request.dialect === "anthropic") {
    return hasResults(objectsIn(request.body.messages).findLast(({ role }) => role !== "system") ?? {});
  }
  const task = request.decode();
  const turns = task.operation === "chat" ? joinTurns(task.turns) : [];
  const last = turns.findLast(({ role }) => role !== "system");
  return last?.parts.some(({ type }) => type === "tool_result") ?? false;
}

/** Gives a block the fields that a client appends to, or sends back. */
export function repairBlock(block: JsonObject, callId: string, index: number): JsonObject {
  switch (block.type) {
    case "text":
      return { ...block, text: nonEmptyString(block.text) ?? "" };
    case "thinking": {
      const [thinking = "", signature = ""] = [block.thinking, block.signature].map(nonEmptyString);
      return { ...block, thinking, signature };
    }
    case "tool_use": {
      const id = nonEmptyString(block.id) ?? toolCallId(callId, 0, index);
      const input = isObject(block.input) ? block.input : argumentsObject(nonEmptyString(block.input) ?? "");
      return { ...block, id, name: nonEmptyString(block.name) ?? "", input };
    }
    default:
      return block;
  }
}

/** A signature is not output: nobody can read it, and its size says little of the tokens behind it. */
export function blockBytes(block: JsonObject): number {
  if (block.type === "text" || block.type === "thinking") return bytesOf(block[block.type]);
  if (block.type === "redacted_thinking") return 0;
  if (block.input) return bytesOf(block.name) + bytesOf(JSON.stringify(block.input));
  return bytesOf(block.type) + bytesOf(block.content);
}
