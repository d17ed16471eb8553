import { MINUTE_MS } from "../time.ts";
import type { NoticeType } from "./types.ts";

const DAY_MINUTES = 24 * 60;
/** Clocks are changed only on a quarter of an hour, in every zone. */
const QUARTER_MS = 15 * MINUTE_MS;

/** By the clock on the wall, as HH:MM. `from` is quiet and `to` is not, and the two differ. */
export interface QuietHours {
  from: string;
  to: string;
  timeZone: string;
  /** The types that do not wait. */
  except: NoticeType[];
}

function minutesOf(time: string): number {
  const [hours = 0, minutes = 0] = time.split(":").map(Number);
  return hours * 60 + minutes;
}

/** The first moment from `now` on that is not quiet. */
export function quietUntil({ from, to, timeZone }: Omit<QuietHours, "except">, now: number): number {
  const clock = new Intl.DateTimeFormat("en-GB", { timeZone, timeStyle: "short", hourCycle: "h23" });
  const afterStart = (time: string) => (minutesOf(time) - minutesOf(from) + DAY_MINUTES) % DAY_MINUTES;
  const minutesLeft = (at: number) => afterStart(to) - afterStart(clock.format(at));
  // The clock is read again at each quarter, since `to` may come an hour early, an hour late or not at all.
  let at = now;
  for (let left = minutesLeft(at); left > 0; left = minutesLeft(at))
    at = Math.min(at - (at % MINUTE_MS) + left * MINUTE_MS, at - (at % QUARTER_MS) + QUARTER_MS);
  return at;
}
