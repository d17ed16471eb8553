import type { Pico } from "../money/pico.ts";
import type { Book, KeyState } from "./book.ts";
import { keyLeft, teamRoom } from "./caps.ts";
import type { Change, TopUpSkip } from "./journal.ts";
import { periodStart } from "./spend.ts";

// A top-up moves no money. It raises a key's limit, which is an allowance on the account's own balance.

const ACTOR = "job:top-up";

interface TopUp {
  kind: "added" | "none";
  /** If one was due and not added, these say why, the first time. */
  changes: Change[];
}

const NONE: TopUp = { kind: "none", changes: [] };

/**
 * Raises a key's limit, by as few of its rule's steps as will leave it `neededPico` of room. `key` is
 * one that has not been replaced, and `unsettledPico` a charge that it has and the book does not yet.
 */
export function topUp(book: Book, key: KeyState, neededPico: Pico, now: number, unsettledPico = 0n): TopUp {
  const { settings } = key;
  const { topUp: rule, limitPico } = settings;
  if (!rule || limitPico === null) return NONE;
  const roomPico = keyLeft(key, now) ?? 0n;
  if (roomPico >= neededPico) return NONE;

  const amountPico = ((neededPico - roomPico + rule.addPico - 1n) / rule.addPico) * rule.addPico;
  const weekPico = toppedUpThisWeek(key, now) + amountPico;
  const allowancePico = roomPico + amountPico + unsettledPico;
  const team = book.teams.get(settings.teamId ?? "");
  if (weekPico > rule.weeklyMaxPico) return skip(key, "weekly_maximum", now);
  if (allowancePico > book.balancePico) return skip(key, "balance", now);
  if (team && allowancePico > (teamRoom({ ...team, heldPico: 0n }, now) ?? allowancePico))
    return skip(key, "team_budget", now);

  const raised = { ...settings, limitPico: limitPico + amountPico, toppedUpPico: weekPico, toppedUpAt: now };
  const change: Change = { type: "key_topped_up", key: raised, amountPico, actor: ACTOR };
  return { kind: "added", changes: [change] };
}

export function toppedUpThisWeek({ settings: { toppedUpAt, toppedUpPico } }: KeyState, now: number): Pico {
  return (toppedUpAt ?? 0) >= periodStart("weekly", now) ? toppedUpPico : 0n;
}

function skip({ settings: key, lastSkip }: KeyState, reason: TopUpSkip, now: number): TopUp {
  const occasion = `${key.limitPico} ${periodStart("weekly", now)}`;
  if (occasion === lastSkip) return NONE;
  return { kind: "none", changes: [{ type: "top_up_skipped", key, reason, occasion, actor: ACTOR }] };
}
