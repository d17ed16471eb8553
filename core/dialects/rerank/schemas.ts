import * as z from "zod";
import { MAX_RERANK_DOCUMENTS } from "../../limits.ts";
import { COST } from "../cost.ts";
import { Routing } from "../describe.ts";

export const RerankRequest = z.looseObject({
  ...Routing.shape,
  query: z.string().min(1),
  documents: z
    .array(z.union([z.string(), z.looseObject({})]))
    .min(1)
    .max(MAX_RERANK_DOCUMENTS),
  top_n: z.int().positive().nullish(),
  return_documents: z.boolean().nullish().describe("Default: true."),
});

export const RerankReply = z.object({
  id: z.string(),
  model: z.string(),
  provider: z.string(),
  results: z.array(
    z.looseObject({ index: z.int(), relevance_score: z.number(), document: z.looseObject({}).optional() }),
  ),
  usage: z.object({
    total_tokens: z.int(),
    search_units: z.int(),
    ...COST,
  }),
  meta: z.object({ billed_units: z.object({ search_units: z.int() }) }),
});
