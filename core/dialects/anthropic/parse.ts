import type { z } from "zod";
import type { ModelRequest } from "../../calls/request.ts";
import { type JsonObject, nonEmptyString, objectOrEmpty, objectsIn } from "../../json/types.ts";
import { validate } from "../../json/validate.ts";
import { describeRequest, promptBytes } from "../describe.ts";
import { decodeRequest } from "./decode-request.ts";
import { essentialParameters, parametersInUse } from "./parameters.ts";
import { CountRequest, MessagesRequest } from "./schemas.ts";

const FIELD_NAMES = {
  stop: "stop_sequences",
  reasoning: "thinking",
  response_format: "output_config.format",
  parallel_tool_calls: "tool_choice.disable_parallel_tool_use",
  user: "metadata.user_id",
};

export function parseMessages(json: unknown, headers: Record<string, string>): ModelRequest {
  const request = validate(MessagesRequest, json);
  const output = { stream: request.stream ?? false, outputLimit: request.max_tokens };
  return describe(json as JsonObject, request, headers, output);
}

export function parseCount(json: unknown, headers: Record<string, string>): ModelRequest {
  const request = validate(CountRequest, json);
  return describe(json as JsonObject, request, headers, { stream: false, outputLimit: null });
}

function describe(
  body: JsonObject,
  routing: z.output<typeof CountRequest>,
  headers: Record<string, string>,
  { stream, outputLimit }: { stream: boolean; outputLimit: number | null },
): ModelRequest {
  const messages = objectsIn(body.messages);
  const media = messages.flatMap(({ content }) => mediaIn(content));
  const holders = new Set(media);
  const isMedia = (holder: JsonObject, field: string) => field === "source" && holders.has(holder);
  return describeRequest({
    dialect: "anthropic",
    operation: "chat",
    routing,
    stream,
    headers,
    body,
    parse: (changed) => (outputLimit === null ? parseCount : parseMessages)(changed, headers),
    parameters: parametersInUse(body),
    essential: essentialParameters(body),
    fieldNames: FIELD_NAMES,
    media: media.map((part) => ({ modality: part.type === "image" ? "image" : "file", part })),
    size: {
      promptBytes: promptBytes(body, { textFields: ["system"], isMedia }),
      outputLimit,
      // The earlier turns of a thread are with the provider, which bills for them too.
      ...(objectOrEmpty(body.thread).type === "continue" && { hasOpaqueMedia: true }),
    },
    conversation: opening(messages),
    decode: () => decodeRequest(body),
  });
}

/** Images and files, which may be inside a tool's result, a fetched page or a document made of blocks. */
function mediaIn(content: unknown): JsonObject[] {
  return objectsIn(Array.isArray(content) ? content : [content]).flatMap((block) => {
    const source = objectOrEmpty(block.source);
    const isFile = block.type === "document" && source.type !== "text" && source.type !== "content";
    return block.type === "image" || isFile ? [block] : mediaIn(block.content ?? source.content);
  });
}

/** The last text of the first user message: agents put the same boilerplate before it in every conversation. */
function opening(messages: JsonObject[]): string | undefined {
  const content = messages.find(({ role }) => role === "user")?.content;
  return nonEmptyString(objectsIn(content).findLast(({ type }) => type === "text")?.text ?? content);
}
