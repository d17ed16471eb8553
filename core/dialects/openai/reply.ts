import { type Failure, failure } from "../../calls/attempt.ts";
import {
  isObject,
  type JsonObject,
  nonEmptyString,
  objectOrEmpty,
  objectsIn,
  parseObject,
} from "../../json/types.ts";
import type { Reading, WholeReply } from "../codec.ts";
import { isAnswer, toolCallId, unparsedReply } from "../reading.ts";
import { readRanking } from "../rerank/provider.ts";
import { outputBytes, readFinish, repairArguments } from "./choices.ts";
import { readEmbeddings } from "./embeddings.ts";
import { errorIn } from "./errors.ts";
import { readUsage } from "./usage.ts";

export function readReply(text: string, reading: Reading): WholeReply | Failure {
  const { request, meter } = reading;
  const body = parseObject(text);
  if (!body) return unparsedReply(text);
  const error = errorIn(body);
  if (error) return error;

  if (request.operation === "rerank") return readRanking(body, reading);
  meter.report(readUsage(body, request.operation) ?? {});
  if (request.operation === "embedding") return readEmbeddings(body, reading);

  const choices = objectsIn(body.choices);
  for (const [position, choice] of choices.entries()) {
    choice.index ??= position;
    choice.logprobs ??= null;
    if (request.operation === "chat") choice.message = repairMessage(choice, position, reading.callId);
    else choice.text ??= "";
    const message = objectOrEmpty(choice.message ?? { content: choice.text });
    meter.countOutput(outputBytes(message));
    // The body parsed, so it was not cut short: a missing reason is only an omission.
    choice.finish_reason ||= message.tool_calls ? "tool_calls" : "stop";
    const finish = readFinish(choice, meter, message.tool_calls !== undefined);
    if (finish === "error") return errorIn(choice) ?? failure("error_in_reply");
    if (finish === "tool_calls") fillBlankArguments(message);
  }
  if (!isAnswer(meter, request)) return failure("empty_reply");
  return { kind: "reply", body: { ...body, choices } };
}

/** Clients parse the arguments of a finished call, and some servers send none for a tool that takes none. */
function fillBlankArguments({ tool_calls }: JsonObject): void {
  for (const { function: fn } of objectsIn(tool_calls)) {
    if (isObject(fn) && !/\S/.test(String(fn.arguments))) fn.arguments = "{}";
  }
}

function repairMessage(choice: JsonObject, position: number, callId: string): JsonObject {
  const message = objectOrEmpty(choice.message);
  const calls = objectsIn(message.tool_calls);
  for (const [index, call] of calls.entries()) {
    call.id = nonEmptyString(call.id) ?? toolCallId(callId, position, index);
    call.type ||= "function";
    repairArguments(call);
  }
  return {
    ...message,
    role: message.role || "assistant",
    content: message.content ?? null,
    tool_calls: calls.length > 0 ? calls : undefined,
  };
}
