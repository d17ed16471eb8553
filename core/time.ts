export const SECOND_MS = 1000;
export const MINUTE_MS = 60 * SECOND_MS;
export const HOUR_MS = 60 * MINUTE_MS;
export const DAY_MS = 24 * HOUR_MS;

export function isoTime(ms: number): string;
export function isoTime(ms: number | null): string | null;
export function isoTime(ms: number | null): string | null {
  return ms === null ? null : new Date(ms).toISOString();
}

/** The UTC day, as YYYY-MM-DD. */
export function dayOf(ms: number): string {
  return isoTime(ms).slice(0, 10);
}

export function unixSeconds(ms: number): number {
  return Math.floor(ms / SECOND_MS);
}

const UNITS = { y: 365 * DAY_MS, w: 7 * DAY_MS, d: DAY_MS, h: HOUR_MS, m: MINUTE_MS, s: SECOND_MS };

const DURATION = /^(\d{1,6}) ?(y|w|d|h|m|s|(?:year|week|day|hour|minute|second)s?)$/;

/** Reads a duration such as "36h" or "90 days". Null if it is not one. */
export function parseDuration(text: string): number | null {
  const [, count, unit] = DURATION.exec(text.trim().toLowerCase()) ?? [];
  return unit ? Number(count) * UNITS[unit[0] as keyof typeof UNITS] : null;
}

/** In the largest unit that divides it, such as "36 hours". */
export function formatDuration(ms: number): string {
  const units = Object.entries({ day: DAY_MS, hour: HOUR_MS, minute: MINUTE_MS });
  const [name, size] = units.find(([, size]) => ms % size === 0) ?? ["second", SECOND_MS];
  return `${ms / size} ${name}${ms === size ? "" : "s"}`;
}
