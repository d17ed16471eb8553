import { periodStart } from "../account/spend.ts";
import { formatUsd, type Pico } from "../money/pico.ts";
import { DAY_MS, HOUR_MS, isoTime } from "../time.ts";
import { type Draft, draft } from "./notice.ts";

export const WEEK_MS = 7 * DAY_MS;
const TOP_MODELS = 5;

/** The end of the last week that can be summed up. Its last calls are given an hour to reach Postgres. */
export function lastWeekEnd(now: number): number {
  return periodStart("weekly", now - HOUR_MS);
}

export interface ModelWeek {
  model: string;
  calls: number;
  failedCalls: number;
  tokens: number;
  spentPico: Pico;
  weekBeforePico: Pico;
}

/** Null for a week without calls. */
export function summaryOf(models: ModelWeek[], weekEnd: number): Draft | null {
  const count = (of: "calls" | "failedCalls" | "tokens") => models.reduce((sum, model) => sum + model[of], 0);
  const usd = (of: "spentPico" | "weekBeforePico") =>
    formatUsd(models.reduce((sum, model) => sum + model[of], 0n));
  if (count("calls") === 0) return null;
  const top = models
    .filter(({ calls }) => calls > 0)
    .sort((a, b) => Number(b.spentPico - a.spentPico) || b.calls - a.calls)
    .slice(0, TOP_MODELS);
  return draft(
    "weekly_summary",
    { cause: [weekEnd], at: weekEnd },
    {
      period_start: isoTime(weekEnd - WEEK_MS),
      calls: count("calls"),
      failed_calls: count("failedCalls"),
      tokens: count("tokens"),
      spent_usd: usd("spentPico"),
      week_before_usd: usd("weekBeforePico"),
      top_models: top.map(({ model, calls, spentPico }) => ({
        model,
        calls,
        spent_usd: formatUsd(spentPico),
      })),
    },
  );
}
