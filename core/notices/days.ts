import { periodStart } from "../account/spend.ts";
import type { Pico } from "../money/pico.ts";
import { DAY_MS } from "../time.ts";

/** Enough for the longest month. */
export const KEPT_DAYS_MS = 32 * DAY_MS;

/** What each of some subjects spent, by the start of the UTC day. A book has only its present periods, and none for the account. */
export type Days = Map<string, Map<number, Pico>>;

export function copyDays(days: Days, now: number): Days {
  const recent = (byDay: Map<number, Pico>) => [...byDay].filter(([day]) => day >= now - KEPT_DAYS_MS);
  return new Map([...days].map(([subject, byDay]) => [subject, new Map(recent(byDay))]));
}

export function addToDay(days: Days, subject: string, amountPico: Pico, at: number): void {
  const [byDay, day] = [days.get(subject), periodStart("daily", at)];
  byDay?.set(day, (byDay.get(day) ?? 0n) + amountPico);
}

export function spentBetween(days: Days, subject: string, from: number, until = Infinity): Pico {
  let sumPico = 0n;
  for (const [day, amountPico] of days.get(subject) ?? [])
    if (day >= from && day < until) sumPico += amountPico;
  return sumPico;
}
