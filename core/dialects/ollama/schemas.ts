import * as z from "zod";
import { unset } from "../../json/validate.ts";
import { COST } from "../cost.ts";
import { Routing } from "../describe.ts";

// Ollama ignores a field that it does not know, so these objects are loose, and such a field is named as dropped.

const Json = z.looseObject({});
const Images = unset(z.array(z.string())).describe("Base64 of a PNG, JPEG, GIF, WebP or PDF.");

export const Sampling = z.object({
  temperature: unset(z.number()),
  top_p: unset(z.number()),
  top_k: unset(z.number()),
  min_p: unset(z.number()),
  frequency_penalty: unset(z.number()),
  presence_penalty: unset(z.number()),
  repeat_penalty: unset(z.number()),
  seed: unset(z.unknown()),
  stop: unset(z.array(z.string())),
  num_predict: unset(z.int()).describe("The output limit. Zero or less: none."),
});

export const KeepAlive = unset(
  z.union([z.string(), z.number()], 'must be a duration such as "5m", or seconds'),
);

const common = { ...Routing.shape, keep_alive: KeepAlive.describe("Has no effect.") };

const generating = {
  ...common,
  stream: unset(z.boolean()).describe("Default: true."),
  format: unset(z.union([z.enum(["json", ""]), Json])),
  think: unset(z.union([z.boolean(), z.string()])),
  options: unset(Sampling.loose()),
};

const ToolCall = z.looseObject({
  id: unset(z.string()),
  function: z.object({ name: z.string(), arguments: unset(Json) }),
});

const Message = z.looseObject({
  role: z
    .string()
    .toLowerCase()
    .pipe(z.enum(["system", "user", "assistant", "tool"])),
  content: unset(z.string()),
  thinking: unset(z.string()),
  images: Images,
  tool_calls: unset(z.array(ToolCall)),
  tool_name: unset(z.string()),
  tool_call_id: unset(z.string()),
});
export type Message = z.output<typeof Message>;

const Tool = z.object({
  function: z.object({ name: z.string(), description: unset(z.string()), parameters: unset(Json) }),
});

export const ChatRequest = z.looseObject({
  ...generating,
  messages: z.array(Message).min(1),
  tools: unset(z.array(Tool)),
});

export const GenerateRequest = z.looseObject({
  ...generating,
  prompt: unset(z.string()),
  suffix: unset(z.string()),
  system: unset(z.string()),
  images: Images,
  raw: unset(z.boolean()),
  context: unset(
    z.array(z.unknown()).max(0, "stands for text that we do not keep; send the conversation to /api/chat"),
  ),
});

export const EmbedRequest = z.looseObject({
  ...common,
  input: z.union([z.string(), z.array(z.string()).min(1)]),
  dimensions: unset(z.int().positive()),
});

export const EmbeddingsRequest = z.looseObject({ ...common, prompt: z.string() });

const billed = {
  model: z.string(),
  total_duration: z.int().describe("Nanoseconds."),
  prompt_eval_count: z.int(),
  ...COST,
};
const done = {
  ...billed,
  created_at: z.string(),
  done: z.boolean(),
  done_reason: z.string(),
  eval_count: z.int(),
};

export const ChatReply = z.looseObject({
  ...done,
  message: z.looseObject({ role: z.string(), content: z.string() }),
});
export const GenerateReply = z.looseObject({ ...done, response: z.string() });
export const EmbedReply = z.looseObject({ ...billed, embeddings: z.array(z.array(z.number())) });
export const EmbeddingsReply = z.looseObject({ ...billed, embedding: z.array(z.number()) });
