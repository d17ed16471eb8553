import * as z from "zod";
import { periodOf } from "../../core/activity/days.ts";
import { MAX_RUNWAY_DAYS, RUNWAY_DAYS } from "../../core/activity/runway.ts";
import { MAX_CHARTED, MAX_NAMED } from "../../db/queries/insights.ts";
import { readInsights } from "../../services/activity/insights.ts";
import { route } from "../route.ts";
import { DAYS_ASKED, Days, FilterQuery, toFilters } from "./shapes.ts";

const Sums = z.object({
  calls: z.int(),
  unserved: z.int().describe("How many of those no provider served."),
  prompt_tokens: z.int(),
  completion_tokens: z.int(),
  reasoning_tokens: z.int(),
  cost_pico: z.string().describe("What was charged, exactly, in 1e-12 USD."),
  byok_pico: z.string().describe("The list price of calls on your own provider keys."),
});

const Name = z.string().nullable().describe(`Null for the sum of all but the ${MAX_NAMED} dearest.`);

const Charted = Sums.extend({
  daily_pico: z
    .array(z.string())
    .nullable()
    .describe(`For the ${MAX_CHARTED} dearest: the cost on each day of by_day.`),
});

const Runway = z.object({
  balance_pico: z.string(),
  since: z.iso.datetime().describe(`${RUNWAY_DAYS} days before today began, or when the records start.`),
  spent_pico: z.string().describe("Charges and purchases of blind tokens since then, whatever the filters."),
  daily_pico: z.string(),
  days: z.number().nullable().describe(`At that rate, up to ${MAX_RUNWAY_DAYS}. Null if nothing was spent.`),
});

const Insights = Days.extend({
  total: Sums,
  by_day: z.array(Sums.extend({ day: z.string() })),
  by_model: z.array(Charted.extend({ model: Name })),
  by_key: z.array(Charted.extend({ key_hash: Name, key_name: z.string().nullable() })),
  by_provider: z.array(
    Sums.extend({ provider: Name.describe("Null for unserved calls, and for the rest.") }),
  ),
  runway: Runway.nullable().describe("Null for a key that may not read the balance."),
});

export const getInsights = route({
  method: "get",
  path: "/api/v1/insights",
  summary: "Sum spend, calls and tokens by day, model, key and provider, with the balance's runway",
  access: "read_own",
  query: FilterQuery.extend(DAYS_ASKED),
  reply: z.object({ data: Insights }),
  handle: async ({ ctx, caller, query }) => ({
    data: await readInsights(ctx, caller, periodOf(query, Date.now()), toFilters(query)),
  }),
});
