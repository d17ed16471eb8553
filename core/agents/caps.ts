import { type Pico, parseUsd } from "../money/pico.ts";
import type { Rulebook } from "./rulebook.ts";
import { CAP_WINDOWS, type CapWindow, cleanDaysOf, spentInWindow, type Tally } from "./tally.ts";

/** A rulebook has only amounts that are exact. */
export function picoOf(usd: number): Pico {
  return parseUsd(String(usd)) ?? 0n;
}

export interface Rung {
  /** 0 is the bottom. */
  rung: number;
  multiplier: number;
  cleanDays: number;
}

export function rungOf({ autonomy }: Rulebook, tally: Tally, now: number): Rung {
  const cleanDays = cleanDaysOf(tally, now);
  const earned = autonomy?.rungs.filter(({ after_days }) => after_days <= cleanDays) ?? [];
  return { rung: earned.length, multiplier: earned.at(-1)?.multiplier ?? 1, cleanDays };
}

export interface RollingCap {
  window: CapWindow;
  capPico: Pico;
  spentPico: Pico;
}

/** A cap as the agent's rung raises it. */
function raised(usd: number, rulebook: Rulebook, tally: Tally, now: number): Pico {
  return (picoOf(usd) * BigInt(Math.round(rungOf(rulebook, tally, now).multiplier * 100))) / 100n;
}

export function requestCap(rulebook: Rulebook, tally: Tally, now: number): Pico | null {
  const usd = rulebook.caps?.per_request_usd;
  return usd === undefined ? null : raised(usd, rulebook, tally, now);
}

export function rollingCaps(rulebook: Rulebook, tally: Tally, now: number): RollingCap[] {
  return CAP_WINDOWS.flatMap((window) => {
    const usd = rulebook.caps?.[`per_${window}_usd`];
    if (usd === undefined) return [];
    return {
      window,
      capPico: raised(usd, rulebook, tally, now),
      spentPico: spentInWindow(tally, window, now),
    };
  });
}
