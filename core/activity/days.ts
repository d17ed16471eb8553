import { fail } from "../errors.ts";
import { boundsOf, type Period } from "../statements/period.ts";
import { DAY_MS, dayOf } from "../time.ts";

export const USUAL_DAYS = 30;
export const MAX_SUMMED_DAYS = 366;

export function startOfDay(ms: number): number {
  return Math.floor(ms / DAY_MS) * DAY_MS;
}

/** The first day whose sums retention has left. Null if calls have no lifetime. */
export function firstKeptDay(lifetimeMs: number | null, now: number): string | null {
  return lifetimeMs === null ? null : dayOf(Math.max(now - lifetimeMs, 0));
}

/** The days that were asked for. It ends today, and is a month long, unless the request says otherwise. */
export function periodOf(asked: Partial<Period>, now: number): Period {
  const { to = dayOf(now), from = dayOf(Date.parse(to) - (USUAL_DAYS - 1) * DAY_MS) } = asked;
  const { start, end } = boundsOf({ from, to });
  const days = (end - start) / DAY_MS;
  if (days < 1) fail("invalid_request", `from: is after the last day, ${to}.`, { param: "from" });
  if (days > MAX_SUMMED_DAYS)
    fail("invalid_request", `from: that is ${days} days. Ask for at most ${MAX_SUMMED_DAYS} at a time.`, {
      param: "from",
    });
  return { from, to };
}

export function daysOf(period: Period): string[] {
  const { start, end } = boundsOf(period);
  return Array.from({ length: (end - start) / DAY_MS }, (_, index) => dayOf(start + index * DAY_MS));
}
