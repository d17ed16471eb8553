import * as z from "zod";
import type { JsonObject } from "../../json/types.ts";
import { unset, validate } from "../../json/validate.ts";
import { Cached, cacheOf } from "../neutral/cache-marks.ts";
import type { Options, ReasoningWish, ResponseFormat, Task, Tool } from "../neutral/task.ts";
import { unreadFields, untranslatable } from "../support.ts";
import { decodeMessage, Message } from "./decode-messages.ts";
import type { EmbeddingRequest } from "./schemas.ts";

const Schema = z.looseObject({});
const described = { description: unset(z.string()), strict: unset(z.boolean()) };

/** The options that have the same name and form on both sides. */
const Plain = z.object({
  temperature: unset(z.number()),
  top_p: unset(z.number()),
  top_k: unset(z.number()),
  min_p: unset(z.number()),
  frequency_penalty: unset(z.number()),
  presence_penalty: unset(z.number()),
  repetition_penalty: unset(z.number()),
  seed: unset(z.unknown()),
  parallel_tool_calls: unset(z.boolean()),
  verbosity: unset(z.string()),
  cache_control: unset(Schema),
  prompt_cache_key: unset(z.string()),
  user: unset(z.string()),
});

const FunctionTool = Cached.extend({
  type: z.literal("function", "only a function tool can be translated"),
  function: z.object({ name: z.string(), parameters: unset(Schema), ...described }),
});

const Format = z.discriminatedUnion("type", [
  z.object({ type: z.literal("text") }),
  z.object({ type: z.literal("json_object") }),
  z.object({
    type: z.literal("json_schema"),
    json_schema: z.object({ name: unset(z.string()), schema: Schema, ...described }),
  }),
]);

const Reshaped = z.object({
  messages: z.array(Message),
  n: unset(z.literal(1, "only one choice can be translated")),
  stop: unset(z.union([z.string(), z.array(z.string())])),
  tools: unset(z.array(FunctionTool)),
  tool_choice: unset(
    z.union([z.enum(["auto", "none", "required"]), z.object({ function: z.object({ name: z.string() }) })]),
  ),
  response_format: unset(Format),
  reasoning_effort: unset(z.string()),
  reasoning: unset(
    z.object({
      effort: unset(z.string()),
      max_tokens: unset(z.int().nonnegative()),
      enabled: unset(z.boolean()),
      exclude: unset(z.boolean()),
    }),
  ),
});

const READ_ELSEWHERE = ["model", "stream", "stream_options", "max_tokens", "max_completion_tokens"];
const READ = [...Object.keys(Plain.shape), ...Object.keys(Reshaped.shape), ...READ_ELSEWHERE];

export function decodeChat(body: JsonObject): Task {
  if (body.functions) untranslatable("The older `functions` field, which `tools` replaces,");
  const request = validate(Reshaped, body);
  const { messages, stop, tools, tool_choice: choice } = request;
  const stops = typeof stop === "string" ? [stop] : stop;
  const options: Options = {
    ...validate(Plain, body),
    stop: stops?.length ? stops : undefined,
    tools: tools?.length ? tools.map((tool): Tool => ({ ...tool.function, ...cacheOf(tool) })) : undefined,
    tool_choice: typeof choice === "object" ? choice.function : choice,
    response_format: decodeFormat(request.response_format),
    reasoning: decodeWish(request),
  };
  // A switch that is off asks for nothing, so nothing is lost with it.
  const dropped = unreadFields(body, READ).filter((field) => body[field] !== false);
  if (messages.some(({ role, name }) => name && role !== "tool")) dropped.push("messages.name");
  return { operation: "chat", turns: messages.map(decodeMessage), options, dropped };
}

function decodeFormat(format: z.output<typeof Format> | undefined): ResponseFormat | undefined {
  if (format?.type === "json_schema") return { type: "json_schema", ...format.json_schema };
  return format?.type === "json_object" ? format : undefined;
}

function decodeWish({ reasoning, reasoning_effort }: z.output<typeof Reshaped>): ReasoningWish | undefined {
  if (!reasoning && !reasoning_effort) return undefined;
  const { effort = reasoning_effort, max_tokens: budgetTokens, enabled, exclude } = reasoning ?? {};
  if (enabled === false) return { effort: "none" };
  return { effort, budgetTokens, visible: exclude === undefined ? undefined : !exclude };
}

/** Only providers of this dialect complete text. */
export function decodeCompletion(): Task {
  return untranslatable("A text completion");
}

export function decodeEmbedding(request: z.output<typeof EmbeddingRequest>): Task {
  const texts: unknown[] = typeof request.input === "string" ? [request.input] : request.input;
  const inputs = texts.map((text) =>
    typeof text === "string" ? text : untranslatable("Input as token ids"),
  );
  return {
    operation: "embedding",
    inputs,
    options: { dimensions: request.dimensions ?? undefined, user: request.user ?? undefined },
    dropped: unreadFields(request, ["model", "input", "dimensions", "user", "encoding_format", "stream"]),
  };
}
