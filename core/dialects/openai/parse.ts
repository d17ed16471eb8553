import type { z } from "zod";
import type { Modality, ModelRequest, Operation } from "../../calls/request.ts";
import { type JsonObject, nonEmptyString, objectsIn } from "../../json/types.ts";
import { validate } from "../../json/validate.ts";
import { type Description, describeRequest, mediaAmong, type PromptShape, promptBytes } from "../describe.ts";
import { decodeChat, decodeCompletion, decodeEmbedding } from "./decode-request.ts";
import { parametersInUse } from "./parameters.ts";
import { ChatRequest, CompletionRequest, EmbeddingRequest, type Message } from "./schemas.ts";

export type OpenAiOperation = Exclude<Operation, "rerank">;

type Generating = z.output<typeof ChatRequest | typeof CompletionRequest>;
type Particulars = Pick<Description, "routing" | "decode" | "media" | "conversation"> & {
  stream?: boolean | null;
  size: Partial<Description["size"]>;
};

const PART_MODALITIES = new Map<unknown, Modality>([
  ["image_url", "image"],
  ["input_audio", "audio"],
  ["file", "file"],
  ["video_url", "video"],
]);

const PARSERS = { chat: parseChat, completion: parseCompletion, embedding: parseEmbedding };

export function parseRequest(operation: OpenAiOperation, json: unknown): ModelRequest {
  const body = json as JsonObject;
  const { stream, size, ...particulars } = PARSERS[operation](body);
  return describeRequest({
    ...particulars,
    dialect: "openai",
    operation,
    stream: stream ?? false,
    // A completion's `best_of` is held for, so no offer need allow it.
    parameters: parametersInUse(operation === "completion" ? { ...body, best_of: null } : body),
    size: { promptBytes: promptBytes(body, shapeOf(body)), ...size },
    body,
    parse: (changed) => parseRequest(operation, changed),
  });
}

/** Only a part of a message is media. The same fields in a tool's schema are text to the model. */
function shapeOf({ messages }: JsonObject): PromptShape {
  const parts = new Set(objectsIn(messages).flatMap(({ content }) => objectsIn(content)));
  return {
    textFields: ["prompt", "suffix", "input"],
    isMedia: (part, field) => field === part.type && PART_MODALITIES.has(field) && parts.has(part),
  };
}

function parseChat(body: JsonObject): Particulars {
  const request = validate(ChatRequest, body);
  const parts = request.messages.flatMap(({ content }) => (Array.isArray(content) ? content : []));
  return {
    routing: request,
    stream: request.stream,
    media: mediaAmong(parts, PART_MODALITIES),
    size: { choices: request.n ?? 1, outputLimit: outputLimit(request) },
    conversation: nonEmptyString(request.prompt_cache_key) ?? opening(request.messages),
    decode: () => decodeChat(body),
  };
}

function parseCompletion(body: JsonObject): Particulars {
  const request = validate(CompletionRequest, body);
  const prompts = countTexts(request.prompt);
  // The provider generates, and bills, `best_of` candidates for each prompt.
  const choices = prompts * Math.max(request.n ?? 1, request.best_of ?? 1);
  return {
    routing: request,
    stream: request.stream,
    size: { prompts, choices, outputLimit: outputLimit(request) },
    conversation: nonEmptyString(request.prompt_cache_key) ?? nonEmptyString(request.prompt),
    decode: decodeCompletion,
  };
}

function parseEmbedding(body: JsonObject): Particulars {
  const request = validate(EmbeddingRequest, body);
  return {
    routing: request,
    size: { prompts: countTexts(request.input) },
    decode: () => decodeEmbedding(request),
  };
}

/** Providers differ on which of the two fields wins, so the larger is the one to hold for. */
function outputLimit({ max_tokens, max_completion_tokens }: Generating): number | null {
  return Math.max(max_tokens ?? 0, max_completion_tokens ?? 0) || null;
}

function countTexts(texts: string | unknown[]): number {
  return typeof texts === "string" || typeof texts[0] === "number" ? 1 : texts.length;
}

/** The first user message is there from the first turn on, and differs between conversations. */
function opening(messages: Message[]): string | undefined {
  const content = messages.find(({ role }) => role === "user")?.content;
  return nonEmptyString(Array.isArray(content) ? content.find(({ type }) => type === "text")?.text : content);
}
