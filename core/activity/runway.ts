import type { Pico } from "../money/pico.ts";
import { DAY_MS } from "../time.ts";

/** Whole UTC days before today. */
export const RUNWAY_DAYS = 7;
/** Ten years. Past it, a figure says no more than "a long time". */
export const MAX_RUNWAY_DAYS = 3650;

interface Runway {
  dailyPico: Pico;
  /** Rounded down to a tenth. Null if nothing was spent. */
  days: number | null;
}

/** How long a balance lasts at the rate of the last `spanMs`. Less than a day counts as one: an hour's burst is no habit. */
export function runwayOf(balancePico: Pico, spentPico: Pico, spanMs: number): Runway {
  if (spentPico === 0n) return { dailyPico: 0n, days: null };
  const [span, day] = [BigInt(Math.max(spanMs, DAY_MS)), BigInt(DAY_MS)];
  const tenths = (10n * balancePico * span) / (spentPico * day);
  return { dailyPico: (spentPico * day) / span, days: Math.min(Number(tenths) / 10, MAX_RUNWAY_DAYS) };
}
