import * as z from "zod";
import { daysOf } from "../../core/activity/days.ts";
import { MAX_LISTED } from "../../core/reports/listing.ts";
import { outcomesOf, reliabilityOf } from "../../core/reports/reliability.ts";
import { countCalls } from "../../db/queries/reports.ts";
import { scopeOf } from "../../services/reports/scope.ts";
import { Days } from "../activity/shapes.ts";
import { route } from "../route.ts";
import { OTHER_FILTERS, ReportQuery } from "./shapes.ts";

const Percentiles = z
  .object({ calls: z.int(), p50: z.int(), p90: z.int(), p95: z.int(), p99: z.int() })
  .nullable();

const times = {
  duration_ms: Percentiles.describe("Of the attempt that served a complete call, to within 5%."),
  first_token_ms: Percentiles.describe("The same, for streams."),
};

const Rate = z.number().nullable();

const Outcomes = z.object({
  calls: z.int(),
  succeeded: z.int(),
  failed: z.int().describe("Unserved, or broken off by the provider."),
  cancelled: z.int().describe("The caller left."),
  rejected: z.int().describe("The provider refused the request as wrong, or a guardrail stopped the answer."),
  saved_by_fallback: z.int().describe("How many of those that succeeded had an attempt fail first."),
  success_rate: Rate.describe("succeeded / (succeeded + failed)."),
});

const Attempts = z.object({
  provider: z.string(),
  attempts: z.int(),
  served: z.int(),
  failed: z.int().describe("Through the provider's fault."),
  success_rate: Rate.describe("served / (served + failed)."),
  faults: z.record(z.string(), z.int()).describe("The failed attempts, by code."),
  ...times,
});

const Failure = z.object({
  cause: z.string().describe("The code of the call's last attempt."),
  calls: z.int(),
  broken: z.int().describe("How many of those had begun to answer."),
});

const Reliability = Days.extend({
  total: Outcomes.extend(times),
  failures: z.array(Failure),
  by_day: z.array(Outcomes.extend({ day: z.string() })),
  by_model: z.array(Outcomes.extend({ model: z.string(), ...times })).describe(`The ${MAX_LISTED} busiest.`),
  by_provider: z.array(Attempts),
  by_offer: z.array(Attempts.extend({ model: z.string() })),
});

export const getReliability = route({
  method: "get",
  path: "/api/v1/reliability",
  summary: "Report success rates, fallbacks, failures by cause and latency, by day, model and provider",
  access: "read_own",
  query: ReportQuery.extend(OTHER_FILTERS),
  reply: z.object({ data: Reliability }),
  async handle({ ctx, caller, query }) {
    const { scope, days } = await scopeOf(ctx, caller, query);
    const counted = await countCalls(ctx.db, scope, query.model);
    const endings = new Map(counted.days.map(({ day, endings }) => [day, endings]));
    const by_day = daysOf(days).map((day) => ({ day, ...outcomesOf(endings.get(day) ?? {}) }));
    return { data: { ...days, ...reliabilityOf(counted.offers), by_day } };
  },
});
