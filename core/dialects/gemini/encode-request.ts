import * as z from "zod";
import type { ModelRequest } from "../../calls/request.ts";
import type { Offer } from "../../catalogue/catalogue.ts";
import { upstreamId } from "../../catalogue/provider.ts";
import { fail } from "../../errors.ts";
import type { JsonObject } from "../../json/types.ts";
import type { UpstreamRequest } from "../codec.ts";
import type { ChatTask, EmbeddingTask, Options, Task, Tool, ToolChoice } from "../neutral/task.ts";
import { hasCacheMarks, hasImageDetail } from "../neutral/turns.ts";
import { untranslatable } from "../support.ts";
import { encodeTurns } from "./encode-contents.ts";
import { encodeThinking } from "./thinking.ts";

export const OPTIONS: (keyof Options)[] = [
  "temperature",
  "top_p",
  "top_k",
  "frequency_penalty",
  "presence_penalty",
  "seed",
  "stop",
  "tools",
  "tool_choice",
  "parallel_tool_calls",
  "response_format",
  "reasoning",
  "dimensions",
];

const MODES = { auto: "AUTO", none: "NONE", required: "ANY" };

const MAX_EMBEDDING_INPUTS = 100;

/** The values that Gemini takes. Any other is left out, never brought into range. */
const RANGES = new Map<keyof Options, z.ZodType>([
  ["temperature", z.number().min(0).max(2)],
  ["top_p", z.number().min(0).max(1)],
  ["top_k", z.int32()],
  ["seed", z.int32()],
  ["stop", z.array(z.string()).max(5)],
]);

export function encodeRequest(task: Task, request: ModelRequest, offer: Offer): UpstreamRequest {
  const model = upstreamId(offer.spec).replace(/^models\//, "");
  const resource = `/models/${encodeURIComponent(model)}`;
  switch (task.operation) {
    case "chat": {
      const method = request.stream ? "streamGenerateContent?alt=sse" : "generateContent";
      return { path: `${resource}:${method}`, ...encodeChat(task, request, offer, model) };
    }
    case "embedding":
      return { path: `${resource}:batchEmbedContents`, body: encodeEmbedding(task, model), dropped: [] };
    case "completion":
      return untranslatable("A text completion");
  }
}

function encodeChat(
  task: ChatTask,
  { size }: ModelRequest,
  { provider }: Offer,
  model: string,
): Pick<UpstreamRequest, "body" | "dropped"> {
  const options = { ...task.options };
  const refused = [...RANGES]
    .filter(([name, range]) => name in options && !range.safeParse(options[name]).success)
    .map(([name]) => name);
  for (const name of refused) delete options[name];
  const { tools, response_format: format } = options;
  const thinking = options.reasoning && encodeThinking(options.reasoning, model);
  const body = {
    ...encodeTurns(task.turns, provider.quirks.signature_placeholder),
    ...(tools && encodeTools(tools, options.tool_choice)),
    generationConfig: {
      maxOutputTokens: size.outputLimit ?? undefined,
      temperature: options.temperature,
      topP: options.top_p,
      topK: options.top_k,
      // Many models refuse these fields, and apps send a zero unasked.
      frequencyPenalty: options.frequency_penalty || undefined,
      presencePenalty: options.presence_penalty || undefined,
      seed: options.seed,
      stopSequences: options.stop,
      responseMimeType: format && "application/json",
      responseJsonSchema: format?.type === "json_schema" ? format.schema : undefined,
      thinkingConfig: thinking?.config,
    },
  };
  const lost = [
    ...refused,
    thinking?.lost,
    tools && options.parallel_tool_calls === false && "parallel_tool_calls",
    hasCacheMarks(task) && "cache_control",
    hasImageDetail(task) && "detail",
  ];
  return { body, dropped: lost.filter((name) => typeof name === "string") };
}

/** `parameters` takes only a subset of OpenAPI, where `parametersJsonSchema` takes a schema as it is. */
function encodeTools(tools: Tool[], choice: ToolChoice = "auto"): JsonObject {
  const functionDeclarations = tools.map(({ name, description, parameters }) => ({
    name,
    description,
    parametersJsonSchema: parameters && { type: "object", ...parameters },
  }));
  const isStrict = choice === "auto" && tools.some(({ strict }) => strict);
  const functionCallingConfig =
    typeof choice === "object"
      ? { mode: "ANY", allowedFunctionNames: [choice.name] }
      : { mode: isStrict ? "VALIDATED" : MODES[choice] };
  return { tools: [{ functionDeclarations }], toolConfig: { functionCallingConfig } };
}

function encodeEmbedding({ inputs, options }: EmbeddingTask, model: string): JsonObject {
  if (inputs.length > MAX_EMBEDDING_INPUTS) {
    fail(
      "unsupported_request",
      `Gemini embeds at most ${MAX_EMBEDDING_INPUTS} inputs in a call: send fewer.`,
    );
  }
  return {
    requests: inputs.map((text) => ({
      model: `models/${model}`,
      content: { parts: [{ text }] },
      outputDimensionality: options.dimensions,
    })),
  };
}
