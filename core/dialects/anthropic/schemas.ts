import * as z from "zod";
import { BYOK_USAGE, COST } from "../cost.ts";
import { Routing } from "../describe.ts";

// The objects here are loose: a field that we do not know is the provider's to judge.

const Typed = z.looseObject({ type: z.string() });
const Content = z.union([z.string(), z.array(Typed)]);

const Message = z.discriminatedUnion("role", [
  z.looseObject({ role: z.enum(["user", "assistant"]), content: Content }),
  z.looseObject({ role: z.literal("system"), content: Content.nullish() }),
]);

export const CountRequest = z.looseObject({
  ...Routing.shape,
  messages: z.array(Message).min(1),
  system: Content.nullish(),
  tools: z.array(z.looseObject({ type: z.string().nullish() })).nullish(),
  tool_choice: Typed.nullish(),
  thinking: Typed.nullish(),
  output_config: z.looseObject({}).nullish(),
});

export const MessagesRequest = CountRequest.extend({
  max_tokens: z.int().nonnegative().describe("0 fills the prompt cache and generates nothing."),
  stream: z.boolean().nullish(),
  temperature: z.number().nullish(),
  top_p: z.number().nullish(),
  top_k: z.number().nullish(),
  stop_sequences: z.array(z.string()).nullish(),
});

export const MessageReply = z.looseObject({
  id: z.string(),
  type: z.literal("message"),
  role: z.literal("assistant"),
  model: z.string(),
  provider: z.string(),
  content: z.array(Typed),
  stop_reason: z.string(),
  stop_sequence: z.string().nullable(),
  usage: z.looseObject({
    input_tokens: z.int().describe("Without the tokens that were read from the cache or written to it."),
    cache_read_input_tokens: z.int(),
    cache_creation_input_tokens: z.int(),
    output_tokens: z.int(),
    ...COST,
    ...BYOK_USAGE,
  }),
});

export const CountReply = z.object({
  input_tokens: z.int().describe("X-Waybill-Count says whether a provider counted it or it is an estimate."),
});
