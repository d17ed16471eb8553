import * as z from "zod";
import { ChatRequest } from "../dialects/openai/schemas.ts";

/** Every leg's request is in memory at once, and goes back to the caller. */
export const MAX_COMPOSED_BYTES = 2 * 1024 * 1024;
/** Each leg parses a copy, and 2 MB of empty objects would weigh thirty times that. */
export const MAX_COMPOSED_HEAP_BYTES = 12 * 1024 * 1024;
const MAX_DOCUMENTS = 200;

const Model = z.string().min(1).max(300);
const no = (reason: string) => z.never(reason).optional();
const { messages, provider, max_tokens, max_completion_tokens, temperature } = ChatRequest.shape;

/** Any field that is not named goes to each answering model, as in a chat completion. */
const common = {
  provider,
  max_tokens,
  max_completion_tokens,
  temperature,
  include_bytes: z.boolean().default(true).describe("False leaves out each leg's request and response."),
  stream: z.literal(false, "a reply of several legs cannot be streamed").nullish(),
  n: z.literal(1, "each leg gives one answer").nullish(),
  cache: no("the legs do not use the response cache"),
  json_check: no("is for chat completions"),
};

export const RagRequest = z.looseObject({
  ...common,
  model: Model,
  question: z.string().trim().min(1).max(8000),
  documents: z
    .array(z.union([z.string(), z.strictObject({ id: z.string().max(300).optional(), text: z.string() })]))
    .min(1)
    .max(MAX_DOCUMENTS)
    .describe("Texts, each alone or with an id of your own."),
  embedding_model: Model.optional().describe("Ranks passages by meaning. Without it, their words rank them."),
  top_k: z.int().min(1).max(50).default(6).describe("How many passages the model is given."),
  passage_chars: z.int().min(200).max(8000).default(1200).describe("The most that a passage has."),
  messages: no("the question is the whole conversation"),
  tools: no("a cited answer is text"),
});
export type RagRequest = z.output<typeof RagRequest>;

export const CouncilRequest = z
  .looseObject({
    ...common,
    models: z.array(Model).min(2).max(5).describe("The members."),
    judge: Model,
    mode: z
      .enum(["pick", "merge"])
      .default("pick")
      .describe("The judge picks one member's answer, or writes one from them all."),
    quorum: z.int().min(2).max(5).default(2).describe("The fewest answers with which the judge is asked."),
    judge_max_tokens: max_tokens.describe("Default: the members' limit."),
    messages,
    model: no("a council has models and a judge"),
    tools: no("a judge compares answers in text"),
  })
  .refine(({ quorum, models }) => quorum <= models.length, {
    path: ["quorum"],
    error: "is more than the number of models",
  });
export type CouncilRequest = z.output<typeof CouncilRequest>;

const ProviderName = z.string().min(1).max(100);

export const DualRequest = z
  .looseObject({
    ...common,
    model: Model,
    providers: z
      .array(ProviderName)
      .length(2)
      .refine(
        ([first, second]) => first?.toLowerCase() !== second?.toLowerCase(),
        "must be two different ones",
      )
      .optional()
      .describe("Default: the one that routing chooses, and then another."),
    messages,
    models: no("both legs must be of one model"),
  })
  .refine(({ providers, provider }) => !(providers && provider?.only?.length), {
    path: ["providers"],
    error: "cannot go with provider.only",
  });
export type DualRequest = z.output<typeof DualRequest>;
