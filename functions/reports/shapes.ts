import * as z from "zod";
import { MAX_SUMMED_DAYS, USUAL_DAYS } from "../../core/activity/days.ts";
import { Day } from "../../core/statements/period.ts";
import { FilterQuery } from "../activity/shapes.ts";

export const ReportQuery = FilterQuery.pick({ key: true, team: true, model: true }).extend({
  from: Day.optional().describe(`The first UTC day. Default: ${USUAL_DAYS} days in all.`),
  to: Day.optional().describe(`The last UTC day. Default: today. At most ${MAX_SUMMED_DAYS} days in all.`),
});

export const Days = z.object({
  from: z.string(),
  to: z.string(),
  kept_from: z
    .string()
    .nullable()
    .describe("The first day that retention has left, if calls have a lifetime."),
});

const NOT_SUMMED = z.never("cannot filter this report. Use key or team").optional();

/** These filter the list of calls. Were they ignored here, a whole account's sums would pass for a part's. */
export const OTHER_FILTERS = {
  project: NOT_SUMMED,
  provider: NOT_SUMMED,
  lane: NOT_SUMMED,
  outcome: NOT_SUMMED,
};
