import * as z from "zod";
import { savingsOf } from "../../core/reports/savings.ts";
import { sumSavings } from "../../db/queries/reports.ts";
import { catalogue } from "../../services/catalogue/catalogue.ts";
import { scopeOf } from "../../services/reports/scope.ts";
import { Days } from "../activity/shapes.ts";
import { route } from "../route.ts";
import { OTHER_FILTERS, ReportQuery } from "./shapes.ts";

const Saved = z.object({
  cost_pico: z.string().describe("What was charged, exactly, in 1e-12 USD."),
  saved_pico: z
    .string()
    .describe("The sum of the next three, each exact, at the prices of each call's own time."),
  response_cache_pico: z.string(),
  prompt_cache_pico: z.string().describe("Less what writing to it cost, so it can be below zero."),
  batch_discount_pico: z.string(),
  cached_calls: z.int().describe("How many calls the response cache served."),
});

const Cheaper = z.object({
  model: z.string(),
  provider: z.string(),
  cheaper_provider: z.string(),
  calls: z.int().describe("Those on the public lane that were charged the listed price."),
  cost_pico: z.string().describe("What they were charged."),
  estimated_cost_pico: z.string().describe("The same tokens, at the other provider's prices today."),
  estimated_saving_pico: z.string(),
});

const Savings = Days.extend({
  total: Saved,
  unpriced_calls: z.int().describe("Calls whose record has no listed price, and which add no saving."),
  by_model: z.array(Saved.extend({ model: z.string() })),
  cheaper_offers: z.object({
    estimate: z.literal(true),
    estimated_saving_pico: z.string(),
    offers: z.array(Cheaper),
  }),
});

export const getSavings = route({
  method: "get",
  path: "/api/v1/savings",
  summary: "Report what caches and discounts saved, and estimate what cheaper offers would",
  access: "read_own",
  query: ReportQuery.extend(OTHER_FILTERS),
  reply: z.object({ data: Savings }),
  async handle({ ctx, caller, query }) {
    const { scope, days } = await scopeOf(ctx, caller, query);
    const [sums, known] = await Promise.all([sumSavings(ctx.db, scope, query.model), catalogue.get(ctx)]);
    return { data: { ...days, ...savingsOf(sums, known) } };
  },
});
