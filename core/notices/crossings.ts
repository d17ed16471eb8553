import { apply } from "../account/apply.ts";
import { type Book, type Purses, pursesOf } from "../account/book.ts";
import type { Change, Entry } from "../account/journal.ts";
import { lineOf } from "../keys/settings.ts";
import type { Pico } from "../money/pico.ts";
import { ACCOUNT, type Alert } from "./alerts.ts";
import { type Condition, conditionsIn, conditionsOf, type Scene } from "./conditions.ts";
import { addToDay, type Days } from "./days.ts";
import type { Draft } from "./notice.ts";

// By the time of a shipment, the book has moved on: a low balance may have been topped up, a limit raised, a day
// ended. So the entries are played again on the book as it was before them, and each is judged at its own time.

/** About 2 MB. With no bound, many alerts on many keys could make a shipment too large ever to be taken. */
export const MAX_CROSSINGS = 5000;

export interface Replay {
  /** As of some entry before the first to be judged. It is brought up to the last, and so is `days`. */
  book: Book;
  days: Days;
  /** Entries up to this one are in `days` already, and were judged when they were first shipped. */
  judgedSeq: number;
  alerts: Alert[];
  /** True if earlier entries went unjudged, so that what is already so may not have been told. */
  hasGap: boolean;
}

/** A book's values are never edited, so the copy can share them. */
export function copyBook(book: Book): Book {
  const parts = Object.entries(book).map(([name, part]) => [
    name,
    part instanceof Map ? new Map(part) : part,
  ]);
  return Object.fromEntries(parts) as Book;
}

export function findCrossings(replay: Replay, entries: Entry[]): Draft[] {
  const { book, days, alerts } = replay;
  const drafts: Draft[] = [];
  const tell = (conditions: Condition[]) => {
    for (const condition of conditions.slice(0, MAX_CROSSINGS - drafts.length)) drafts.push(condition.tell());
  };
  const tellAll = (scene: Scene, among: Alert[]) => {
    for (const alert of among) if (drafts.length < MAX_CROSSINGS) tell(conditionsOf(scene, alert));
  };
  const inForce = () => alerts.filter(({ version }) => version <= book.settingsVersion);
  if (replay.hasGap && entries[0]) {
    const scene = wholeScene(replay, entries[0].at);
    tell(conditionsIn(scene, []));
    tellAll(scene, inForce());
  }

  for (const entry of entries) {
    const { seq, at, change } = entry;
    if (seq <= book.seq) continue;
    const moved = seq > replay.judgedSeq ? movedBy(book, change) : null;
    if (moved) {
      const conditions = () => conditionsIn(sceneOf(replay, moved, at), inForce());
      const before = new Set(conditions().map(({ name }) => name));
      for (const subject of subjectsOf(book, moved)) addToDay(days, subject, chargeOf(change), at);
      play(book, entry);
      tell(conditions().filter(({ name }) => !before.has(name)));
    } else if (change.type === "settings_changed" && seq > replay.judgedSeq) {
      // A book that was rebuilt from Postgres has the newest version already.
      const known = Math.min(book.settingsVersion, change.version - 1);
      play(book, entry);
      const saved = inForce().filter(({ version }) => version > known);
      tellAll(wholeScene(replay, at), saved);
    } else {
      play(book, entry);
    }
  }
  return drafts;
}

/** The meters whose spending or budget a change moves. Null if it moves none, nor the balance. */
function movedBy(book: Book, change: Change): Partial<Purses> | null {
  switch (change.type) {
    case "hold_settled":
      return book.holds.get(change.generation.id) ?? pursesFor(book, change);
    case "tokens_bought":
      return change;
    case "balance_moved":
    case "balance_posted":
      return {};
    case "key_saved":
      return { keyHash: change.key.hash };
    case "team_saved":
      return { teamId: change.team.id };
    case "project_saved":
      return { project: change.name };
    default:
      return null;
  }
}

function pursesFor(book: Book, { keyHash, project }: Purses): Purses {
  const key = book.keys.get(keyHash);
  return { ...(key && pursesOf(key)), keyHash, project };
}

function chargeOf(change: Change): Pico {
  if (change.type === "hold_settled") return change.generation.costPico;
  return change.type === "tokens_bought" ? change.amountPico : 0n;
}

function subjectsOf(book: Book, { keyHash = "", successor, teamId }: Partial<Purses>): string[] {
  const key = book.keys.get(successor ?? keyHash);
  return [ACCOUNT, ...(key ? [lineOf(key.settings)] : []), ...(teamId ? [teamId] : [])];
}

function only<Value>(all: Map<string, Value>, id = ""): Value[] {
  const value = all.get(id);
  return value ? [value] : [];
}

function sceneOf({ book, days }: Replay, moved: Partial<Purses>, at: number): Scene {
  return {
    book,
    days,
    at,
    keys: only(book.keys, moved.successor ?? moved.keyHash),
    teams: only(book.teams, moved.teamId),
    projects: only(book.projects, moved.project),
  };
}

function wholeScene({ book, days }: Replay, at: number): Scene {
  const keys = [...book.keys.values()].filter(({ settings }) => !settings.replacedBy && !settings.parent);
  return { book, days, at, keys, teams: [...book.teams.values()], projects: [...book.projects.values()] };
}

/** `apply`, for a book that may have been rebuilt from Postgres, which knows of no holds. */
function play(book: Book, entry: Entry): void {
  const { change, at } = entry;
  if (change.type === "hold_settled" && !book.holds.has(change.generation.id)) {
    const unused = { amountPico: 0n, tokens: 0, openedAt: at, expiresAt: at, expired: false };
    book.holds.set(change.generation.id, { ...pursesFor(book, change), ...unused, id: change.generation.id });
  }
  if ("id" in change && !book.holds.has(change.id)) book.seq = entry.seq;
  else apply(book, entry);
}
