import * as z from "zod";
import { fail } from "../errors.ts";
import { DAY_MS, dayOf, MINUTE_MS } from "../time.ts";

export const MAX_DAYS = 31;

/** An account's object stamps its movements by its own clock, which may be behind the Worker's. */
const CLOCK_MARGIN_MS = MINUTE_MS;

const DAY_RULE = "must be a UTC day as YYYY-MM-DD";

export const Month = z.string().regex(/^2\d{3}-(0[1-9]|1[0-2])$/, "must be a UTC month as YYYY-MM");
export const Day = z.iso.date(DAY_RULE).refine((day) => day.startsWith("2"), DAY_RULE);

/** UTC days. Both are included. */
export interface Period {
  from: string;
  to: string;
}

/** The period's first instant, and the first after it. */
export function boundsOf({ from, to }: Period): { start: number; end: number } {
  return { start: Date.parse(from), end: Date.parse(to) + DAY_MS };
}

export function periodOfMonth(month: string): Period {
  const first = new Date(`${month}-01`);
  return { from: `${month}-01`, to: dayOf(first.setUTCMonth(first.getUTCMonth() + 1) - DAY_MS) };
}

/** Whether nothing more can be booked to the period. */
export function isFinal(period: Period, now: number): boolean {
  return now >= boundsOf(period).end + CLOCK_MARGIN_MS;
}

/** `param` is the request's name for the period's start. */
export function checkPeriod(period: Period, now: number, param = "from"): void {
  const { start, end } = boundsOf(period);
  const days = (end - start) / DAY_MS;
  if (start > now)
    fail("invalid_request", `${param}: that has not begun. Today is ${dayOf(now)} in UTC.`, { param });
  if (days < 1) fail("invalid_request", "to: is before from. Swap them.", { param: "to" });
  if (days > MAX_DAYS)
    fail("invalid_request", `to: that is ${days} days. Ask for at most ${MAX_DAYS} at a time.`, {
      param: "to",
    });
}
