import * as z from "zod";
import { BYOK_USAGE, COST } from "../cost.ts";
import { Routing } from "../describe.ts";

// The objects here are loose: a field that we do not know is the provider's to judge.

const Typed = z.looseObject({ type: z.string() });

const Item = z.looseObject({
  type: z.string().nullish().describe("Default: message."),
  role: z.enum(["system", "developer", "user", "assistant"]).nullish(),
  content: z.union([z.string(), z.array(Typed)]).nullish(),
});

export const ResponsesRequest = z.looseObject({
  ...Routing.shape,
  input: z.union([z.string(), z.array(Item).min(1)]).describe("The whole conversation: none is kept."),
  instructions: z.string().nullish(),
  stream: z.boolean().nullish(),
  max_output_tokens: z.int().positive().nullish(),
  temperature: z.number().nullish(),
  top_p: z.number().nullish(),
  tools: z.array(Typed).nullish(),
  tool_choice: z.union([z.string(), Typed]).nullish(),
  text: z.looseObject({ format: Typed.nullish(), verbosity: z.string().nullish() }).nullish(),
  reasoning: z.looseObject({ effort: z.string().nullish(), summary: z.string().nullish() }).nullish(),
  include: z.array(z.string()).nullish(),
  store: z.boolean().nullish().describe("Nothing is stored, whatever this says."),
  prompt_cache_key: z.string().nullish(),
  user: z.string().nullish(),
});

export const ResponsesReply = z.looseObject({
  id: z.string(),
  object: z.literal("response"),
  created_at: z.int(),
  model: z.string(),
  provider: z.string(),
  status: z.enum(["completed", "incomplete"]),
  incomplete_details: z.looseObject({ reason: z.string() }).nullable(),
  output: z.array(Typed),
  usage: z.looseObject({
    input_tokens: z.int(),
    output_tokens: z.int(),
    total_tokens: z.int(),
    ...COST,
    ...BYOK_USAGE,
  }),
});
