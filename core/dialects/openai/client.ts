import type { ModelRequest } from "../../calls/request.ts";
import { withBilling } from "../../errors.ts";
import { type JsonObject, objectOrEmpty, objectsIn } from "../../json/types.ts";
import { unixSeconds } from "../../time.ts";
import type { ClientCodec, ReplyLabel, StreamWriter } from "../codec.ts";
import { EVENT_STREAM, receiptComment, sseComment, sseData } from "../sse.ts";
import { encodeReply, encodeStream } from "./encode-reply.ts";
import { type Flavour, writeError } from "./errors.ts";
import { type OpenAiOperation, parseRequest } from "./parse.ts";
import { writeUsage } from "./usage.ts";

const OBJECTS: Record<OpenAiOperation, string> = {
  chat: "chat.completion",
  completion: "text_completion",
  embedding: "list",
};

export function openAiClient(operation: OpenAiOperation, flavour: Flavour): ClientCodec {
  return {
    parse: (json) => parseRequest(operation, json),
    encodeReply: (events, request) => encodeReply(events, request, flavour),
    encodeStream: () => encodeStream(flavour),
    writeReply: (reply, label, bill) => ({
      system_fingerprint: operation === "embedding" ? undefined : null,
      ...inFlavour(reply, flavour),
      ...naming(label, OBJECTS[operation]),
      usage: writeUsage(bill, operation),
    }),
    writeStream: (request, label) => chunkWriter(request, label, flavour),
    streamType: EVENT_STREAM,
    keepAlive: () => sseComment("keep-alive"),
  };
}

function naming({ id, createdAt, model, provider }: ReplyLabel, object: string): JsonObject {
  return { id, object, created: unixSeconds(createdAt), model, provider: provider ?? undefined };
}

/** OpenRouter's clients read reasoning only under OpenRouter's name for it. */
function inFlavour(reply: JsonObject, flavour: Flavour): JsonObject {
  for (const choice of flavour === "openrouter" ? objectsIn(reply.choices) : []) {
    const message = objectOrEmpty(choice.delta ?? choice.message);
    if (message.reasoning_content) message.reasoning ??= message.reasoning_content;
  }
  return reply;
}

function chunkWriter({ operation, body }: ModelRequest, label: ReplyLabel, flavour: Flavour): StreamWriter {
  const names = naming(label, operation === "chat" ? "chat.completion.chunk" : OBJECTS.completion);
  const emptyChoice = { index: 0, ...(operation === "chat" ? { delta: { content: "" } } : { text: "" }) };
  // OpenAI's usage chunk has no choice, but only a client that asked for it is ready for that.
  const expectsNoChoice = flavour === "openai" && objectOrEmpty(body.stream_options).include_usage === true;
  return {
    event: (chunk) => sseData(Object.assign(inFlavour(chunk, flavour), names)),
    bill: (bill) =>
      sseData({
        ...names,
        choices: expectsNoChoice ? [] : [{ ...emptyChoice, finish_reason: null }],
        usage: writeUsage(bill, operation),
      }),
    end: (receipt) => `${receiptComment(receipt)}data: [DONE]\n\n`,
    // No [DONE] follows: a client that ignores `error` must not take the stream for a whole one.
    error: (problem, receipt) =>
      receiptComment(receipt) +
      sseData({
        ...names,
        error: {
          ...writeError(problem, withBilling(problem), flavour),
          // OpenRouter's SDK refuses a chunk whose metadata lacks this.
          metadata: { error_type: problem.type, ...problem.metadata },
        },
        choices: [{ ...emptyChoice, finish_reason: "error" }],
      }),
  };
}
