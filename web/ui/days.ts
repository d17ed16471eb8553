import { DAY_MS, dayOf } from "../../core/time.ts";

// UTC days as YYYY-MM-DD, and months as YYYY-MM. core/statements/period.ts has the gateway's side of this, but
// would bring zod into a page's first script.

export const daysAgo = (days: number) => dayOf(Date.now() - days * DAY_MS);
export const today = () => daysAgo(0);
export const thisMonth = () => today().slice(0, 7);

export function shiftedMonth(month: string, by: number): string {
  const first = new Date(`${month}-01`);
  return dayOf(first.setUTCMonth(first.getUTCMonth() + by)).slice(0, 7);
}

/** From this month back to `earliest`. */
export function monthsBackTo(earliest: string): string[] {
  const months: string[] = [];
  for (let month = thisMonth(); month >= earliest; month = shiftedMonth(month, -1)) months.push(month);
  return months;
}

export function daysOf(month: string): { from: string; to: string } {
  return { from: `${month}-01`, to: dayOf(Date.parse(`${shiftedMonth(month, 1)}-01`) - DAY_MS) };
}

export function monthName(month: string): string {
  return new Date(`${month}-01`).toLocaleDateString("en-US", {
    month: "long",
    year: "numeric",
    timeZone: "UTC",
  });
}

export function dayName(day: string): string {
  return new Date(day).toLocaleDateString(undefined, { dateStyle: "medium", timeZone: "UTC" });
}

/** Such as "Dec 26". */
export function shortDay(day: string): string {
  return new Date(day).toLocaleDateString(undefined, { month: "short", day: "numeric", timeZone: "UTC" });
}

export function utcTime(time: string): string {
  return `${dayName(time)}, ${time.slice(11, 16)} UTC`;
}
