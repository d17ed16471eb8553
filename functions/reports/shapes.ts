import * as z from "zod";
import { DAYS_ASKED, FilterQuery } from "../activity/shapes.ts";

export const ReportQuery = FilterQuery.pick({ key: true, team: true, model: true }).extend(DAYS_ASKED);

const NOT_SUMMED = z.never("cannot filter this report. Use key or team").optional();

/** These filter the list of calls. Were they ignored here, a whole account's sums would pass for a part's. */
export const OTHER_FILTERS = {
  project: NOT_SUMMED,
  provider: NOT_SUMMED,
  lane: NOT_SUMMED,
  outcome: NOT_SUMMED,
};
