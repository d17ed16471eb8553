import { MINUTE_MS } from "../time.ts";

export const WEEKDAYS = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"] as const;
export type Weekday = (typeof WEEKDAYS)[number];

/** By the clock on the wall, so an hour that is skipped is never worked, and one that comes twice is worked twice. */
interface Hours {
  time_zone: string;
  days?: Weekday[];
  start: string;
  end: string;
}

const DAY_MINUTES = 24 * 60;
const WEEK_MINUTES = 7 * DAY_MINUTES;
/** Clocks are changed only on a quarter of an hour, and by two hours at most. */
const QUARTER_MS = 15 * MINUTE_MS;
const MAX_SHIFT_MINUTES = 120;

/** Making one takes far longer than a call's other checks together. There are only some hundreds of zones. */
const clocks = new Map<string, Intl.DateTimeFormat>();

function minuteOfWeek(zone: string, now: number): number {
  const timeZone = zone.toLowerCase();
  const style = { timeZone, weekday: "short", hour: "2-digit", minute: "2-digit", hourCycle: "h23" } as const;
  const clock = clocks.get(timeZone) ?? new Intl.DateTimeFormat("en-GB", style);
  clocks.set(timeZone, clock);
  const text = clock.format(now).toLowerCase();
  return WEEKDAYS.indexOf(text.slice(0, 3) as Weekday) * DAY_MINUTES + minutesOf(text.slice(-5));
}

function minutesOf(clock: string): number {
  return Number(clock.slice(0, 2)) * 60 + Number(clock.slice(3));
}

/** As the clock now runs. Zero during working hours. */
function minutesToWork({ time_zone, days, start, end }: Hours, now: number): number {
  const minute = minuteOfWeek(time_zone, now);
  const length = (minutesOf(end) - minutesOf(start) + DAY_MINUTES) % DAY_MINUTES || DAY_MINUTES;
  const waits = (days ?? WEEKDAYS).map((day) => {
    const since =
      (minute - WEEKDAYS.indexOf(day) * DAY_MINUTES - minutesOf(start) + WEEK_MINUTES) % WEEK_MINUTES;
    return since < length ? 0 : WEEK_MINUTES - since;
  });
  return Math.min(...waits);
}

/** The first moment of working hours from `now` on, which is `now` itself during them. */
export function nextWorkTime(hours: Hours, now: number): number {
  let at = now;
  for (let wait = minutesToWork(hours, at); wait > 0; wait = minutesToWork(hours, at)) {
    const minute = at - (at % MINUTE_MS);
    const quarter = at - (at % QUARTER_MS) + QUARTER_MS;
    // Clocks that go back can return to hours that have just ended.
    const canLeap = at - now > MAX_SHIFT_MINUTES * MINUTE_MS;
    const leap = canLeap ? minute + (wait - MAX_SHIFT_MINUTES) * MINUTE_MS : 0;
    at = Math.max(leap, Math.min(minute + wait * MINUTE_MS, quarter));
  }
  return at;
}
