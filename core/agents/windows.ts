import type { Pico } from "../money/pico.ts";
import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from "../time.ts";

/**
 * A rolling window. What falls in one grain of the clock is one tick, which counts until a window after the last
 * of it. So a window's state is bounded, and it may free room up to a grain late but never early.
 */
export interface Window {
  readonly lengthMs: number;
  readonly grainMs: number;
}

export const WINDOWS = {
  minute: { lengthMs: MINUTE_MS, grainMs: SECOND_MS },
  tenMinutes: { lengthMs: 10 * MINUTE_MS, grainMs: 10 * SECOND_MS },
  hour: { lengthMs: HOUR_MS, grainMs: MINUTE_MS },
  day: { lengthMs: DAY_MS, grainMs: 10 * MINUTE_MS },
  week: { lengthMs: 7 * DAY_MS, grainMs: HOUR_MS },
} satisfies Record<string, Window>;

export interface Tick {
  readonly at: number;
  readonly count: number;
  readonly sumPico: Pico;
}

/** Oldest first. */
export type Ticks = readonly Tick[];

function grainOf({ grainMs }: Window, at: number): number {
  return Math.floor(at / grainMs);
}

function firstLive(ticks: Ticks, { lengthMs }: Window, now: number): number {
  const index = ticks.findIndex(({ at }) => at > now - lengthMs);
  return index < 0 ? ticks.length : index;
}

export function addTick(ticks: Ticks, window: Window, now: number, sumPico: Pico = 0n): Ticks {
  const live = ticks.slice(firstLive(ticks, window, now));
  const last = live.at(-1);
  if (last && grainOf(window, last.at) === grainOf(window, now))
    live[live.length - 1] = { at: now, count: last.count + 1, sumPico: last.sumPico + sumPico };
  else live.push({ at: now, count: 1, sumPico });
  return live;
}

/** Changes what was counted at an earlier time, if that is still in the window. */
export function correctTick(ticks: Ticks, window: Window, at: number, byPico: Pico): Ticks {
  const grain = grainOf(window, at);
  return ticks.map((tick) =>
    grainOf(window, tick.at) === grain ? { ...tick, sumPico: tick.sumPico + byPico } : tick,
  );
}

export function sumIn(ticks: Ticks, { lengthMs }: Window, now: number): Pico {
  let sumPico = 0n;
  for (const tick of ticks) if (tick.at > now - lengthMs) sumPico += tick.sumPico;
  return sumPico;
}

export function countIn(ticks: Ticks, { lengthMs }: Window, now: number): number {
  let count = 0;
  for (const tick of ticks) if (tick.at > now - lengthMs) count += tick.count;
  return count;
}

/** When the window's sum will have fallen to `sumPico`, if nothing is added. Null if it never will. */
export function fallsTo(ticks: Ticks, window: Window, sumPico: Pico, now: number): number | null {
  let leftPico = sumIn(ticks, window, now);
  for (const tick of ticks.slice(firstLive(ticks, window, now))) {
    leftPico -= tick.sumPico;
    if (leftPico <= sumPico) return tick.at + window.lengthMs;
  }
  return null;
}
