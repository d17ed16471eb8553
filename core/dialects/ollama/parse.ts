import type { z } from "zod";
import type { ModelRequest } from "../../calls/request.ts";
import { type JsonObject, objectOrEmpty, objectsIn } from "../../json/types.ts";
import { validate } from "../../json/validate.ts";
import { ALL_TEXT, type Description, describeRequest, promptBytes } from "../describe.ts";
import type { Options, ReasoningWish, ResponseFormat, Task, Turn } from "../neutral/task.ts";
import { partsOf } from "../neutral/turns.ts";
import { unreadFields, untranslatable } from "../support.ts";
import { decodeImages, decodeMessages } from "./decode-messages.ts";
import { ChatRequest, EmbeddingsRequest, EmbedRequest, GenerateRequest, Sampling } from "./schemas.ts";

// No provider speaks this dialect, so a request is put in the neutral form at once.

type Generating = z.output<typeof ChatRequest | typeof GenerateRequest>;

const SHAPE = { ...ALL_TEXT, textFields: ["prompt", "suffix", "system", "input"] };

const FIELD_NAMES = {
  ...Object.fromEntries(Object.keys(Sampling.shape).map((name) => [name, `options.${name}`])),
  repetition_penalty: "options.repeat_penalty",
  response_format: "format",
  reasoning: "think",
};

export function parseChat(json: unknown): ModelRequest {
  const request = validate(ChatRequest, json);
  const tools = request.tools?.length ? request.tools.map((tool) => tool.function) : undefined;
  return described(parseChat, json, request, {
    operation: "chat",
    turns: decodeMessages(request.messages),
    options: { ...optionsOf(request), tools },
    dropped: unread(request, ChatRequest),
  });
}

export function parseGenerate(json: unknown): ModelRequest {
  const request = validate(GenerateRequest, json);
  const { prompt = "", suffix, system = "", images, raw } = request;
  const dropped = unread(request, GenerateRequest);
  const media = decodeImages(images, "images");
  if (!raw && !suffix) {
    const turns: Turn[] = [
      { role: "system", parts: [{ type: "text", text: system }] },
      { role: "user", parts: [...media, { type: "text", text: prompt }] },
    ];
    return described(parseGenerate, json, request, {
      operation: "chat",
      turns,
      options: optionsOf(request),
      dropped,
    });
  }
  // Without a chat template, the prompt is text to be continued.
  if (media.length > 0) untranslatable("An image with `raw` or `suffix`");
  const { reasoning, response_format, ...options } = optionsOf(request);
  dropped.push(...["system", "format", "think"].filter((field) => request[field]));
  return described(parseGenerate, json, request, {
    operation: "completion",
    prompt,
    suffix: suffix || undefined,
    options,
    dropped,
  });
}

export function parseEmbed(json: unknown): ModelRequest {
  const request = validate(EmbedRequest, json);
  const { input, dimensions } = request;
  const dropped = unread(request, EmbedRequest);
  return described(parseEmbed, json, request, {
    operation: "embedding",
    inputs: [input].flat(),
    options: { dimensions },
    dropped,
  });
}

export function parseEmbeddings(json: unknown): ModelRequest {
  const request = validate(EmbeddingsRequest, json);
  const dropped = unread(request, EmbeddingsRequest);
  return described(parseEmbeddings, json, request, {
    operation: "embedding",
    inputs: [request.prompt],
    options: {},
    dropped,
  });
}

function optionsOf({ options, format, think }: Generating): Options {
  const { repeat_penalty, num_predict, stop, ...plain } = Sampling.parse(options ?? {});
  return {
    ...plain,
    repetition_penalty: repeat_penalty,
    stop: stop?.length ? stop : undefined,
    response_format: formatOf(format),
    reasoning: think === undefined ? undefined : wishOf(think),
  };
}

function formatOf(format: Generating["format"]): ResponseFormat | undefined {
  if (typeof format === "object") return { type: "json_schema", schema: format };
  return format === "json" ? { type: "json_object" } : undefined;
}

function wishOf(think: boolean | string): ReasoningWish {
  if (think === false) return { effort: "none" };
  return { effort: think === true ? undefined : think, visible: true };
}

/** A switch that is off asks for nothing, so nothing is lost with it. */
function unread(request: JsonObject, { shape }: z.ZodObject): string[] {
  const fields = unreadFields(request, Object.keys(shape)).filter((field) => request[field]);
  const options =
    "options" in shape ? unreadFields(objectOrEmpty(request.options), Object.keys(Sampling.shape)) : [];
  return [...fields, ...options.map((name) => `options.${name}`)];
}

function described(
  parse: Description["parse"],
  json: unknown,
  request: Pick<Generating, "model"> & JsonObject,
  task: Task,
): ModelRequest {
  const body = json as JsonObject;
  const parts = task.operation === "chat" ? partsOf(task.turns) : [];
  const opening = task.operation === "chat" ? task.turns.find(({ role }) => role === "user") : undefined;
  const isEmbedding = task.operation === "embedding";
  const limit = isEmbedding ? 0 : Number(objectOrEmpty(request.options).num_predict);
  return describeRequest({
    routing: request,
    dialect: "ollama",
    operation: task.operation,
    stream: !isEmbedding && request.stream !== false,
    parameters: Object.entries(task.options).flatMap(([name, value]) =>
      value === undefined || name === "dimensions" ? [] : name,
    ),
    media: parts.flatMap((part) =>
      part.type === "image" || part.type === "file" ? { modality: part.type, part } : [],
    ),
    size: {
      promptBytes: promptBytes(withoutImages(body), SHAPE),
      prompts: isEmbedding ? task.inputs.length : 1,
      outputLimit: limit > 0 ? limit : null,
    },
    conversation: opening?.parts.find((part) => part.type === "text")?.text,
    body,
    parse,
    fieldNames: FIELD_NAMES,
    decode: () => task,
  });
}

function withoutImages({ images, messages, ...rest }: JsonObject): JsonObject {
  return { ...rest, messages: objectsIn(messages).map(({ images, ...message }) => message) };
}
