import { DAY_MS } from "../time.ts";

const WEEK_MS = 7 * DAY_MS;
/** Monday, 5 January 1970. */
const FIRST_MONDAY = 4 * DAY_MS;
/** How many epochs after its own a token can still be spent in. */
export const REDEEMING_EPOCHS = 4;
/** After issuing ends, the private half stays this long, for a purchase whose reply was lost. */
export const WIPED_AFTER_MS = DAY_MS;

export function epochAt(now: number): number {
  return Math.floor((now - FIRST_MONDAY) / WEEK_MS);
}

/** In Unix milliseconds. They follow from the number, so no client can be given dates of its own. */
export function datesOf(epoch: number): { issuesFrom: number; issuesUntil: number; redeemsUntil: number } {
  const issuesFrom = FIRST_MONDAY + epoch * WEEK_MS;
  const issuesUntil = issuesFrom + WEEK_MS;
  return { issuesFrom, issuesUntil, redeemsUntil: issuesUntil + REDEEMING_EPOCHS * WEEK_MS };
}
