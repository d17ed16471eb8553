import { asActor, findKey } from "../account/access.ts";
import type { Book, KeyState } from "../account/book.ts";
import { type Actor, type Decision, refused } from "../account/journal.ts";
import { asManagerOf, checkGrant, NO_SUCH_KEY } from "../account/keys.ts";
import { seesKey } from "../keys/grants.ts";
import { type KeySettings, lineOf } from "../keys/settings.ts";
import { type Agent, agentOf } from "./agent.ts";

/** In place of a key's hash, the key that is asking. */
export const SELF = "me";

/** Who is asking, and of which key. */
export interface Errand {
  hash: string;
  actor: Actor;
}

type Rule<Value> = (agent: Agent, key: KeyState, actor: KeySettings | null) => Decision<Value>;

const NOT_ITSELF = refused(
  "insufficient_scope",
  "A key cannot change its own rulebook or stop. Use another key, or sign in.",
);

export function isSameLine(one: KeySettings, other: KeySettings): boolean {
  return lineOf(one) === lineOf(other);
}

/** An agent and its sessions can read it, and so can whoever sees its key. */
export function asReaderOf<Value>(book: Book, { hash, actor }: Errand, now: number, rule: Rule<Value>) {
  return asActor(book, actor, "read_own", now, (reader) => {
    const key = findKey(book, hash === SELF ? actor : hash);
    if (!key || key.settings.browser) return NO_SUCH_KEY;
    const isSeen = !reader || isSameLine(reader, key.settings) || seesKey(reader, key.settings);
    return isSeen ? rule(agentOf(book, key.settings), key, reader) : NO_SUCH_KEY;
  });
}

/** To stop a key grants nothing, so whoever manages it may. */
export function asKeeperOf<Value>(book: Book, { hash, actor }: Errand, now: number, rule: Rule<Value>) {
  if (hash === SELF) return NOT_ITSELF;
  return asManagerOf(book, hash, actor, now, (key, manager) =>
    manager && isSameLine(manager, key.settings)
      ? NOT_ITSELF
      : rule(agentOf(book, key.settings), key, manager),
  );
}

/** Changing its rules takes an owner or an admin who could have made the key. */
export function asPrincipalOf<Value>(
  book: Book,
  errand: Errand,
  now: number,
  rule: Rule<Value>,
): Decision<Value> {
  return asActor(book, errand.actor, "manage_team", now, () =>
    asKeeperOf(
      book,
      errand,
      now,
      (agent, key, manager) => checkGrant(manager, key.settings) ?? rule(agent, key, manager),
    ),
  );
}
