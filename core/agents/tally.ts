import type { Pico } from "../money/pico.ts";
import { DAY_MS } from "../time.ts";
import { MAX_REPORTABLE_ACTIONS } from "./limits.ts";
import type { Rulebook } from "./rulebook.ts";
import { addTick, correctTick, sumIn, type Ticks, WINDOWS } from "./windows.ts";

export const CAP_WINDOWS = ["hour", "day", "week"] as const;
export type CapWindow = (typeof CAP_WINDOWS)[number];

/** Charges, with what providers bill to the account's own keys. */
export type Spending = Readonly<Record<CapWindow, Ticks>>;

export const OUTCOMES = ["executed", "skipped", "failed"] as const;

export interface Outcome {
  readonly status: (typeof OUTCOMES)[number];
  /** What was really moved, as the agent says. Zero unless it was executed. */
  readonly amountPico: Pico;
}

export interface AllowedAction {
  readonly id: string;
  readonly keyHash: string;
  readonly at: number;
  readonly amountPico: Pico;
  readonly outcome?: Outcome;
}

/** What an agent has lately done, as far as a rulebook can ask. It changes with each call, so it is apart from the rules. */
export interface Tally extends Spending {
  // What the breakers watch. Resuming an agent clears these.
  readonly minute: Ticks;
  readonly requests: Ticks;
  readonly denials: Ticks;
  readonly models: readonly { model: string; at: number }[];

  /** Refusals that are no breach. */
  readonly setbacks: Ticks;

  readonly actionsHour: Ticks;
  readonly actionsDay: Ticks;
  readonly actions: readonly AllowedAction[];

  /** The UTC days with work since the last breach, and the number of the last of them or of that breach. */
  readonly cleanDays: number;
  readonly lastDay: number;

  readonly activeAt: number;
  /** Whether this spell of silence has been told. */
  readonly isQuiet: boolean;
}

export const NO_SPENDING: Spending = { hour: [], day: [], week: [] };

const UNWATCHED = { minute: [], requests: [], denials: [], models: [] };

export function newTally(spending: Spending, now: number): Tally {
  const actions = { setbacks: [], actionsHour: [], actionsDay: [], actions: [] };
  return { ...spending, ...UNWATCHED, ...actions, cleanDays: 0, lastDay: 0, activeAt: now, isQuiet: false };
}

const dayOf = (now: number) => Math.floor(now / DAY_MS);

export function spentInWindow(tally: Spending, window: CapWindow, now: number): Pico {
  return sumIn(tally[window], WINDOWS[window], now);
}

export function addSpending({ hour, day, week }: Spending, amountPico: Pico, now: number): Spending {
  return {
    hour: addTick(hour, WINDOWS.hour, now, amountPico),
    day: addTick(day, WINDOWS.day, now, amountPico),
    week: addTick(week, WINDOWS.week, now, amountPico),
  };
}

export function recentModels({ models }: Tally, now: number): Tally["models"] {
  return models.filter(({ at }) => at > now - WINDOWS.hour.lengthMs);
}

/** `model` is the one that it tries first. */
export function tallyCall(tally: Tally, model: string, now: number): Tally {
  const others = recentModels(tally, now).filter((used) => used.model !== model);
  const requests = addTick(tally.requests, WINDOWS.minute, now);
  return { ...tally, requests, models: [...others, { model, at: now }], activeAt: now, isQuiet: false };
}

export function tallyCharge(tally: Tally, amountPico: Pico, now: number): Tally {
  const minute = addTick(tally.minute, WINDOWS.minute, now, amountPico);
  return { ...tally, ...addSpending(tally, amountPico, now), minute, ...withWork(tally, now) };
}

export function tallyDenial(tally: Tally, rulebook: Rulebook, now: number): Tally {
  const denials = addTick(tally.denials, WINDOWS.tenMinutes, now);
  return { ...withBreach(tally, rulebook, "denial", now), denials, activeAt: now, isQuiet: false };
}

export function tallySetback(tally: Tally, now: number): Tally {
  return {
    ...tally,
    setbacks: addTick(tally.setbacks, WINDOWS.tenMinutes, now),
    activeAt: now,
    isQuiet: false,
  };
}

export function tallyStop(tally: Tally, rulebook: Rulebook, now: number): Tally {
  return withBreach(tally, rulebook, "stop", now);
}

export function tallyResumption(tally: Tally, now: number): Tally {
  return { ...tally, ...UNWATCHED, activeAt: now, isQuiet: false };
}

export function tallyAction(tally: Tally, action: AllowedAction): Tally {
  const { at, amountPico } = action;
  return {
    ...tally,
    ...withWork(tally, at),
    actionsHour: addTick(tally.actionsHour, WINDOWS.hour, at),
    actionsDay: addTick(tally.actionsDay, WINDOWS.day, at, amountPico),
    actions: [...tally.actions.slice(1 - MAX_REPORTABLE_ACTIONS), action],
    activeAt: at,
    isQuiet: false,
  };
}

/** What was reported takes the place of what was asked for, at the time of the asking. */
export function tallyOutcome(tally: Tally, id: string, outcome: Outcome): Tally {
  const action = tally.actions.find((allowed) => allowed.id === id);
  if (!action) return tally;
  return {
    ...tally,
    actionsDay: correctTick(tally.actionsDay, WINDOWS.day, action.at, outcome.amountPico - action.amountPico),
    actions: tally.actions.map((other) => (other === action ? { ...action, outcome } : other)),
  };
}

function withWork({ cleanDays, lastDay }: Tally, now: number) {
  return { cleanDays: cleanDays + (dayOf(now) > lastDay ? 1 : 0), lastDay: dayOf(now) };
}

function withBreach(tally: Tally, { autonomy }: Rulebook, breach: "denial" | "stop", now: number): Tally {
  const resets = autonomy?.reset_on?.includes(breach) ?? true;
  return resets ? { ...tally, cleanDays: 0, lastDay: dayOf(now) } : tally;
}

/** Today is not clean until it has ended. */
export function cleanDaysOf({ cleanDays, lastDay }: Tally, now: number): number {
  return lastDay === dayOf(now) ? Math.max(cleanDays - 1, 0) : cleanDays;
}
