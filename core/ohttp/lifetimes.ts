import { DAY_MS, MINUTE_MS } from "../time.ts";

/** How long a key is still taken after its own day. Then its private half is destroyed. */
export const GRACE_MS = DAY_MS;
/** How far a request's Date may be from our clock, either way. */
export const DATE_WINDOW_MS = 5 * MINUTE_MS;

/** The ends of today and tomorrow in UTC: a key is known by the end of its day. */
export function daysAhead(now: number): [today: number, tomorrow: number] {
  const today = (Math.floor(now / DAY_MS) + 1) * DAY_MS;
  return [today, today + DAY_MS];
}

export function keyIdOf(endsAt: number): number {
  return (endsAt / DAY_MS - 1) % 256;
}

/**
 * Whether a request may run now, and until when a copy of it could: null if never again. One from
 * the future is refused but remembered, since its sender will repeat it and its own time will come.
 */
export function freshness(date: string | undefined, keyEndsAt: number, now: number) {
  const keyGoneAt = keyEndsAt + GRACE_MS;
  if (date === undefined) return { isTimely: true, replayableUntil: keyGoneAt };
  const sentAt = Date.parse(date);
  if (!(now - sentAt < DATE_WINDOW_MS)) return { isTimely: false, replayableUntil: null };
  // In whole minutes, so that a record tells little of when its request came.
  const lapsesAt = Math.ceil((sentAt + DATE_WINDOW_MS) / MINUTE_MS) * MINUTE_MS;
  return { isTimely: sentAt - now < DATE_WINDOW_MS, replayableUntil: Math.min(lapsesAt, keyGoneAt) };
}
