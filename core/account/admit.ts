import { type Particulars, ruleOnCall } from "../agents/calls.ts";
import type { Problem } from "../errors.ts";
import { allowsModel, lineOf } from "../keys/settings.ts";
import { checkAccess, type Pass } from "./access.ts";
import { versionForCalls } from "./alert-versions.ts";
import { type Book, type Hold, type KeyState, type Purses, pursesOf } from "./book.ts";
import { type Cap, capsOf, demandOn, type Stake, tightestCap } from "./caps.ts";
import { type Change, type Decision, decided, refused } from "./journal.ts";
import { checkProjectRoom } from "./projects.ts";
import { checkRates } from "./rates.ts";
import { topUp } from "./top-up.ts";

export interface Application extends Pass {
  /** The id of the call. Applying twice with one id opens one hold. */
  id: string;
  /** Absent for the key's own. */
  project?: string;
  /** The version of the account's settings that the call was planned under. */
  settingsVersion: number;
  /** The key whose own settings it was planned under: see `lineOf`. Absent for the key itself. */
  line?: string;
  /** Every model that the call may reach. */
  models: string[];
  stake: Stake;
  /** What to hold if `stake` does not fit, for a plan with fewer offers. */
  lesserStake: Stake | null;
  tokens: number;
  lifetimeMs: number;
  particulars: Particulars;
}

export type Admission =
  /** `opening` is the hold's, for SETTLE to name. */
  | { kind: "held" | "held_lesser"; opening?: number }
  /** `cap` is the one of `caps` that lacks most. */
  | { kind: "over_cap"; cap: Cap; caps: Cap[] }
  /** By the key's rulebook. Unlike a refusal, this is recorded. */
  | { kind: "ruled_out"; problem: Problem }
  /** The call needs an approval. Nothing was held or counted: apply again with a plea. */
  | { kind: "plea_wanted" }
  /** Nothing was held or counted. Plan again under this version, and this line and parent if they are given. */
  | { kind: "stale"; settingsVersion: number; line?: string; parent?: string | null };

/** Key, scope, settings, models, rates, rulebook, caps and the hold, as one step. */
export function admit(book: Book, application: Application, now: number): Decision<Admission> {
  const { id, keyHash, models, stake, lesserStake, tokens, lifetimeMs } = application;
  const opened = book.holds.get(id);
  if (opened) {
    const kind = lesserStake && !covers(opened, stake) ? "held_lesser" : "held";
    return decided({ kind, opening: opened.opening });
  }

  const access = checkAccess(book, application, "call", now);
  if (access.kind === "refused") return access;
  const { key } = access;

  const settingsVersion = versionForCalls(book);
  const line = lineOf(key.settings);
  if (settingsVersion > 0 && line !== (application.line ?? keyHash))
    return decided({ kind: "stale", settingsVersion, line, parent: key.settings.parent });
  if (application.settingsVersion < settingsVersion) return decided({ kind: "stale", settingsVersion });

  const barred = models.find((model) => !allowsModel(key.settings, model));
  if (barred !== undefined) {
    const message = `This key may not use ${barred}. Choose one of its allowed_models, which GET /api/v1/key lists.`;
    return refused("model_not_allowed", message, { param: "model" });
  }

  const fault = checkRates(key, tokens, now) ?? checkProjectRoom(book, key, application.project);
  if (fault) return fault;

  const ruled = ruleOnCall(book, key, application, now);
  if (ruled.kind === "plea_wanted") return decided(ruled);
  if (ruled.kind === "refused")
    return decided({ kind: "ruled_out", problem: ruled.problem }, ...ruled.changes);

  const purses = pursesOf(key, application.project);
  const full = fit(book, key, purses, ruled.stake, now);
  const { taken, lacking, caps, changes } =
    full.lacking && ruled.lesserStake ? fit(book, key, purses, ruled.lesserStake, now) : full;
  if (lacking) return decided({ kind: "over_cap", cap: lacking, caps }, ...changes);

  const hold = {
    id,
    ...purses,
    amountPico: taken.amountPico,
    ...(taken.byokPico > 0n && { byokPico: taken.byokPico }),
    ...(ruled.ceilingPico !== undefined && { ceilingPico: ruled.ceilingPico }),
    tokens,
    opening: book.seq,
    openedAt: now,
    expiresAt: now + lifetimeMs,
    expired: false,
  };
  const kind = taken === stake ? "held" : "held_lesser";
  return decided({ kind, opening: hold.opening }, ...changes, ...ruled.changes, {
    type: "hold_opened",
    hold,
    ...(ruled.ruling && { ruling: ruled.ruling }),
  });
}

interface Fit {
  taken: Stake;
  caps: Cap[];
  /** The cap that lacks most, if any lacks. */
  lacking: Cap | null;
  changes: Change[];
}

/** Tries a stake against every cap. If the key's limit alone is in the way, a top-up may make room. */
function fit(book: Book, key: KeyState, purses: Purses, taken: Stake, now: number): Fit {
  const caps = capsOf(book, key, purses, now);
  const { cap, leftPico } = tightestCap(caps, taken);
  if (leftPico >= 0n) return { taken, caps, lacking: null, changes: [] };
  const isAlone = caps.every(
    (other) => other.name === "key_limit" || demandOn(other, taken) <= other.roomPico,
  );
  const newest = isAlone && book.keys.get(purses.successor ?? purses.keyHash);
  const { kind, changes } = newest
    ? topUp(book, newest, demandOn(cap, taken), now)
    : { kind: "none", changes: [] };
  return { taken, caps, lacking: kind === "added" ? null : cap, changes };
}

function covers({ amountPico, byokPico = 0n }: Hold, stake: Stake): boolean {
  return amountPico >= stake.amountPico && byokPico >= stake.byokPico;
}
