import { asActor, checkAccess, findKey } from "../account/access.ts";
import type { Book, KeyState } from "../account/book.ts";
import {
  type Actor,
  type Change,
  type Decision,
  decided,
  type Refusal,
  refused,
} from "../account/journal.ts";
import { asManagerOf, keysWhere } from "../account/keys.ts";
import { NO_SPEND } from "../account/spend.ts";
import { seesKey } from "../keys/grants.ts";
import { DEFAULT_SETTINGS, type KeySettings, lineOf, type Minted } from "../keys/settings.ts";
import { newestFirst, type Page } from "../paging.ts";
import { MINUTE_MS } from "../time.ts";
import {
  MAX_KEPT_SESSIONS,
  MAX_LIVE_SESSIONS,
  MAX_SESSIONS_A_MINUTE,
  MAX_SESSIONS_AN_ACCOUNT,
} from "./limits.ts";
import { isSameLine, SELF } from "./reach.ts";

// A session is a key with a `parent`. Its own settings hold its name, budget and end: `findKey` gives it the rest.

type NewSession = Minted & Pick<KeySettings, "name" | "limitPico" | "metadata"> & { lifetimeMs: number };

const NO_SUCH_SESSION = refused(
  "not_found",
  "This key can see no session with that id. One is kept for an hour after it ends.",
);

/** Closing a session disables it. */
export function endOf({ disabled, updatedAt, expiresAt }: KeySettings): number {
  return (disabled ? updatedAt : expiresAt) ?? 0;
}

export function openSession(book: Book, given: NewSession, actor: Actor, now: number): Decision<KeyState> {
  const done = book.keys.get(given.hash);
  if (done) return decided(done);
  const access = checkAccess(book, { keyHash: actor }, "call", now);
  if (access.kind === "refused") return access;
  const parent = access.key.settings;
  if (parent.parent || parent.browser)
    return refused(
      "conflict",
      "Neither a session nor a sign-in can open a session. Use the agent's own key.",
    );

  const all = keysWhere(book, (key) => key.parent !== null);
  const own = all.filter((key) => isSameLine(key, parent));
  const ended = own.filter((key) => endOf(key) <= now).sort((a, b) => a.createdAt - b.createdAt);
  const surplus = ended.slice(0, Math.max(own.length + 1 - MAX_KEPT_SESSIONS, 0));
  const fault = checkRoom(own, all.length - surplus.length, now);
  if (fault) return fault;

  const { lifetimeMs, ...fields } = given;
  const key: KeySettings = {
    ...DEFAULT_SETTINGS,
    ...fields,
    parent: parent.hash,
    line: lineOf(parent),
    teamId: parent.teamId,
    role: parent.role && "agent",
    createdAt: now,
    expiresAt: Math.min(now + lifetimeMs, parent.expiresAt ?? Infinity),
  };
  const state = { settings: key, heldPico: 0n, spend: NO_SPEND, recent: [] };
  return decided(state, ...surplus.map(forgetting), { type: "session_opened", key });
}

function checkRoom(own: KeySettings[], inAccount: number, now: number): Refusal | null {
  if (own.filter(({ createdAt }) => createdAt > now - MINUTE_MS).length >= MAX_SESSIONS_A_MINUTE)
    return refused("rate_limited", `A key can open ${MAX_SESSIONS_A_MINUTE} sessions a minute.`, {
      retryAfter: "60",
    });
  if (own.filter((key) => endOf(key) > now).length >= MAX_LIVE_SESSIONS)
    return refused("conflict", `A key can have ${MAX_LIVE_SESSIONS} sessions open. End one first.`);
  if (inAccount >= MAX_SESSIONS_AN_ACCOUNT)
    return refused(
      "conflict",
      `An account can have ${MAX_SESSIONS_AN_ACCOUNT} sessions that are open or ended in the last hour.`,
    );
  return null;
}

const forgetting = (key: KeySettings): Change => ({ type: "session_forgotten", key });

/** A session sees itself, and not its siblings. */
function isSeen(session: KeySettings, reader: KeySettings | null): boolean {
  return !reader || seesKey(reader, session) || (reader.parent === null && isSameLine(reader, session));
}

/** With a hash, those of that key's line. */
export function listSessions(book: Book, query: Page & { hash?: string }, actor: Actor, now: number) {
  return asActor(book, actor, "read_own", now, (reader) => {
    const { hash } = query;
    const of = findKey(book, (hash === SELF ? actor : hash) ?? "")?.settings;
    const seen = [...book.keys.values()]
      .filter(({ settings }) => book.keys.has(settings.parent ?? "") && isSeen(settings, reader))
      .filter(({ settings }) => hash === undefined || (of && isSameLine(settings, of)));
    const { items, nextCursor } = newestFirst(
      seen,
      ({ settings }) => `${settings.createdAt}-${settings.hash}`,
      query,
    );
    return decided({ sessions: items, nextCursor });
  });
}

export function readSession(book: Book, hash: string, actor: Actor, now: number): Decision<KeyState> {
  return asActor(book, actor, "read_own", now, (reader) => {
    const session = book.keys.get(hash === SELF ? actor : hash);
    return session?.settings.parent && isSeen(session.settings, reader) ? decided(session) : NO_SUCH_SESSION;
  });
}

/** For the session itself, its agent, or whoever manages that. */
export function closeSession(book: Book, hash: string, actor: Actor, now: number): Decision<KeyState> {
  const found = readSession(book, hash, actor, now);
  if (found.kind === "refused") return found;
  const { value: session } = found;
  const key = { ...session.settings, disabled: true, updatedAt: now };
  const close = (): Decision<KeyState> =>
    endOf(session.settings) <= now
      ? decided(session)
      : decided({ ...session, settings: key }, { type: "session_closed", key });
  const closer = book.keys.get(actor)?.settings;
  return closer && isSameLine(closer, key) ? close() : asManagerOf(book, key.parent ?? "", actor, now, close);
}
