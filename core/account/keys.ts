import { type Grant, seesKey, whyNotGrant, whyNotManage } from "../keys/grants.ts";
import { SCOPE_OF } from "../keys/permissions.ts";
import {
  DEFAULT_SETTINGS,
  type KeyEdit,
  type KeySettings,
  lineOf,
  makerOf,
  type NewKey,
} from "../keys/settings.ts";
import { MAX_KEYS_PER_ACCOUNT } from "../limits.ts";
import { asActor, beyondGrant, findKey } from "./access.ts";
import type { Book, KeyState } from "./book.ts";
import { type Actor, type Change, type Decision, decided, type Refusal, refused } from "./journal.ts";
import { changedFields } from "./records.ts";
import { NO_SPEND } from "./spend.ts";

export const NO_SUCH_KEY = refused(
  "not_found",
  "This account has no key with that hash. GET /api/v1/keys lists them.",
);

export function createKey(book: Book, fields: NewKey, actor: Actor, now: number): Decision<KeyState> {
  const existing = book.keys.get(fields.hash);
  if (existing) return decided(existing);
  return asActor(book, actor, "manage_keys", now, (manager) => {
    const teamId = fields.teamId ?? manager?.teamId ?? null;
    const role = fields.role ?? (teamId === null ? null : "agent");
    const settings: KeySettings = {
      ...DEFAULT_SETTINGS,
      ...(role && { scope: SCOPE_OF[role] }),
      ...fields,
      ...{ teamId, role, memberId: manager && makerOf(manager), createdAt: now },
    };
    const fault = checkGrant(manager, settings) ?? checkSettings(book, settings) ?? checkKeyRoom(book);
    const key = { settings, heldPico: 0n, spend: NO_SPEND, recent: [] };
    return fault ?? decided(key, { type: "key_saved", key: settings, actor });
  });
}

export function editKey(
  book: Book,
  hash: string,
  given: KeyEdit,
  actor: Actor,
  now: number,
): Decision<KeyState> {
  return asManagerOf(book, hash, actor, now, (key, manager) => {
    const isNewRole = given.role && given.role !== key.settings.role;
    const edit = { ...(given.role && isNewRole && { scope: SCOPE_OF[given.role] }), ...given };
    // A key that has been replaced shows more than its own settings, and only its own may be saved.
    const own = book.keys.get(hash)?.settings ?? key.settings;
    const edited = changedFields({ ...key.settings, disabled: own.disabled }, edit);
    if (edited.length === 0) return decided(key);
    const isOnlySwitched = edited.every((name) => name === "disabled");
    if (key.settings.replacedBy && !isOnlySwitched)
      return refused(
        "conflict",
        "This key has been replaced, and has its successor's settings. Edit that one.",
      );

    const settings = { ...key.settings, ...edit, updatedAt: now };
    // To switch a key off grants nothing.
    const overreach = isOnlySwitched && settings.disabled ? null : checkGrant(manager, settings);
    const saved = own.replacedBy ? { ...own, disabled: settings.disabled, updatedAt: now } : settings;
    const disabled = settings.disabled || (successorOf(book, own)?.disabled ?? false);
    const change: Change = { type: "key_saved", key: saved, actor, edited };
    const shown = { ...key, settings: { ...settings, disabled } };
    return overreach ?? checkSettings(book, settings) ?? decided(shown, change);
  });
}

function successorOf(book: Book, { replacedBy }: KeySettings): KeySettings | undefined {
  return book.keys.get(replacedBy ?? "")?.settings;
}

/** The keys that it replaced go with it. */
export function deleteKey(book: Book, hash: string, actor: Actor, now: number): Decision<null> {
  return asManagerOf(book, hash, actor, now, ({ settings }) => {
    const replaced = keysWhere(book, ({ replacedBy }) => replacedBy === hash);
    return decided(
      null,
      ...deletionsOf([...replaced, settings], actor),
      ...agentsDeletedWith(book, [settings]),
    );
  });
}

export function keysWhere(book: Book, test: (key: KeySettings) => boolean): KeySettings[] {
  return [...book.keys.values()].map(({ settings }) => settings).filter(test);
}

export function deletionsOf(keys: KeySettings[], actor: Actor): Change[] {
  return keys.map((key) => ({ type: "key_deleted", key, actor }));
}

/** An agent ends with the newest key of its line. */
export function agentsDeletedWith(book: Book, keys: KeySettings[]): Change[] {
  return keys.flatMap((key) => {
    const agent = book.agents.get(lineOf(key));
    return agent?.keyHash === key.hash ? { type: "agent_deleted", agent } : [];
  });
}

/** Runs a rule on a key that the actor may manage. Another team's is not found, and nor is a sign-in or a session. */
export function asManagerOf<Value>(
  book: Book,
  hash: string,
  actor: Actor,
  now: number,
  rule: (key: KeyState, manager: KeySettings | null) => Decision<Value>,
): Decision<Value> {
  return asActor(book, actor, "manage_keys", now, (manager) => {
    const key = findKey(book, hash);
    if (!key || !isListed(key.settings, manager)) return NO_SUCH_KEY;
    const reason = manager && whyNotManage(manager, successorOf(book, key.settings) ?? key.settings);
    return reason ? beyondGrant(reason) : rule(key, manager);
  });
}

/** A key whose settings the actor may change, for those of them that Postgres holds. */
export function reachKey(book: Book, hash: string, actor: Actor, now: number): Decision<KeyState> {
  return asManagerOf(
    book,
    hash,
    actor,
    now,
    (key, manager) => checkGrant(manager, key.settings) ?? decided(key),
  );
}

export function checkGrant(manager: KeySettings | null, settings: Grant): Refusal | null {
  const reason = manager && whyNotGrant(manager, settings);
  return reason ? beyondGrant(reason) : null;
}

export function checkKeyRoom(book: Book): Refusal | null {
  // Sign-ins and sessions have bounds of their own.
  const isFull =
    book.keys.size >= MAX_KEYS_PER_ACCOUNT &&
    keysWhere(book, ({ browser, parent }) => browser === null && parent === null).length >=
      MAX_KEYS_PER_ACCOUNT;
  return isFull
    ? refused("conflict", `An account can have ${MAX_KEYS_PER_ACCOUNT} keys. Delete one first.`)
    : null;
}

function checkSettings(
  book: Book,
  { teamId, role, topUp, limitPico, limitReset }: KeySettings,
): Refusal | null {
  if (teamId !== null && !book.teams.has(teamId))
    return refused("not_found", "team_id: this account has no such team.", { param: "team_id" });
  if (teamId === null && role !== null) {
    const message = "role: only a team's key has one. Give team_id when you create the key.";
    return refused("invalid_request", message, { param: "role" });
  }
  if (topUp && (limitPico === null || limitReset !== null)) {
    const message = "topup: it raises a limit for good, so the key needs a limit, and no limit_reset.";
    return refused("invalid_request", message, { param: "topup" });
  }
  return null;
}

function isListed(key: KeySettings, reader: KeySettings | null): boolean {
  return key.browser === null && key.parent === null && (reader === null || seesKey(reader, key));
}

export function readKey(book: Book, hash: string, actor: Actor, now: number): Decision<KeyState> {
  return asActor(book, actor, "read_team", now, (reader) => {
    const key = findKey(book, hash);
    return key && isListed(key.settings, reader) ? decided(key) : NO_SUCH_KEY;
  });
}

export interface KeyQuery {
  includeDisabled: boolean;
  /** Absent for every team, and for none. */
  teamId?: string;
  /** The `nextCursor` of the page before. */
  cursor: string;
  /** How many to skip, for OpenRouter's clients, which page by offset. */
  offset: number;
  limit: number;
}

interface KeyPage {
  keys: KeyState[];
  nextCursor: string | null;
}

/** Oldest first. The cursor is a position, so it survives the deletion of the key that it came from. */
export function listKeys(book: Book, query: KeyQuery, actor: Actor, now: number): Decision<KeyPage> {
  const { includeDisabled, teamId, cursor, offset, limit } = query;
  return asActor(book, actor, "read_team", now, (reader) => {
    const rest = [...book.keys.keys()]
      .flatMap((hash) => findKey(book, hash) ?? [])
      .filter(({ settings }) => isListed(settings, reader) && (includeDisabled || !settings.disabled))
      .filter(({ settings }) => teamId === undefined || settings.teamId === teamId)
      .map((key) => ({ key, position: `${key.settings.createdAt}-${key.settings.hash}` }))
      .filter(({ position }) => position > cursor)
      .sort((a, b) => (a.position < b.position ? -1 : 1))
      .slice(offset);
    const nextCursor = rest.length > limit ? (rest[limit - 1]?.position ?? null) : null;
    return decided({ keys: rest.slice(0, limit).map(({ key }) => key), nextCursor });
  });
}
