import * as z from "zod";
import { MAX_CHOICES } from "../../limits.ts";
import { BYOK_USAGE, COST } from "../cost.ts";
import { Routing } from "../describe.ts";

// The objects here are loose: a field that we do not know is the provider's to judge.

const Limit = z.int().positive().nullish();
const Choices = z.int().min(1).max(MAX_CHOICES).nullish();
const Texts = z.union([
  z.string(),
  z.array(z.string()).min(1),
  z.array(z.int()).min(1),
  z.array(z.array(z.int())).min(1),
]);

const routing = { ...Routing.shape, user: z.string().nullish() };

const generating = {
  ...routing,
  stream: z.boolean().nullish(),
  stream_options: z.looseObject({ include_usage: z.boolean().nullish() }).nullish(),
  max_tokens: Limit,
  max_completion_tokens: Limit,
  n: Choices,
  temperature: z.number().nullish(),
  top_p: z.number().nullish(),
  frequency_penalty: z.number().nullish(),
  presence_penalty: z.number().nullish(),
  stop: z.union([z.string(), z.array(z.string())]).nullish(),
};

const Message = z.looseObject({
  role: z.enum(["system", "developer", "user", "assistant", "tool", "function"]),
  content: z.union([z.string(), z.array(z.looseObject({ type: z.string() }))]).nullish(),
  tool_calls: z.array(z.looseObject({})).nullish(),
});
export type Message = z.infer<typeof Message>;

export const ChatRequest = z.looseObject({
  ...generating,
  messages: z.array(Message).min(1),
  tools: z.array(z.looseObject({ type: z.string() })).nullish(),
  tool_choice: z.union([z.string(), z.looseObject({})]).nullish(),
  response_format: z.looseObject({ type: z.string() }).nullish(),
  reasoning: z.looseObject({ effort: z.string().nullish() }).nullish(),
  reasoning_effort: z.string().nullish(),
});

export const CompletionRequest = z.looseObject({
  ...generating,
  prompt: Texts,
  best_of: Choices,
  max_tokens: z.int().nonnegative().nullish().describe("0, with `echo`, scores the prompt."),
});

export const EmbeddingRequest = z.looseObject({
  ...routing,
  input: Texts,
  encoding_format: z.enum(["float", "base64"]).nullish(),
  dimensions: Limit,
  stream: z.literal(false).nullish(),
});

const ReplyUsage = z.looseObject({
  prompt_tokens: z.int(),
  total_tokens: z.int(),
  ...COST,
  ...BYOK_USAGE,
});

const labelled = {
  id: z.string(),
  object: z.string(),
  model: z.string(),
  provider: z.string(),
  usage: ReplyUsage,
};

export const ChoicesReply = z.looseObject({
  ...labelled,
  created: z.int(),
  choices: z.array(z.looseObject({ index: z.int(), finish_reason: z.string() })),
});

export const EmbeddingReply = z.looseObject({
  ...labelled,
  data: z.array(z.looseObject({ index: z.int(), embedding: z.union([z.array(z.number()), z.string()]) })),
});
