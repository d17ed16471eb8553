import { isLeashed, stopOf, stoppedProblem } from "../agents/agent.ts";
import { allows, type Permission } from "../keys/permissions.ts";
import { type KeySettings, lineOf } from "../keys/settings.ts";
import { standingOf } from "../teams/team.ts";
import { isoTime } from "../time.ts";
import type { Book, KeyState } from "./book.ts";
import { type Actor, type Decision, OPERATOR, type Refusal, refused } from "./journal.ts";

export const UNKNOWN_KEY = "The API key is not valid. Check that it was copied whole, or create a new one.";

const SESSION_ENDED = "This session has ended, or the key that opened it cannot call. Open another.";

/** A key, as it is shown to its account. */
export interface Pass {
  keyHash: string;
  /**
   * The entry of the key's `allowedIps` that holds the caller's address, or null for none. The address
   * itself stays in the Worker. Absent for work that no request is waiting for.
   */
  range?: string | null;
}

type Access = Refusal | { kind: "allowed"; key: KeyState };

/** A key that has been replaced has its successor's settings and spending, and a maker, a switch and an end of its own. */
export function findKey(book: Book, hash: string): KeyState | undefined {
  const key = book.keys.get(hash);
  if (key?.settings.parent) return asSession(key.settings, findKey(book, key.settings.parent));
  const successor = key?.settings.replacedBy && book.keys.get(key.settings.replacedBy);
  if (!key || !successor) return key;
  const { label, memberId, createdAt, replacedBy, disabled, expiresAt } = key.settings;
  const settings = {
    ...successor.settings,
    ...{ hash, label, memberId, createdAt, replacedBy },
    disabled: disabled || successor.settings.disabled,
    expiresAt: Math.min(expiresAt ?? 0, successor.settings.expiresAt ?? Infinity),
  };
  return { ...successor, settings };
}

/** A session can only call, and does so with its parent's settings and spending. Its own budget is one more cap. */
function asSession(session: KeySettings, opener: KeyState | undefined): KeyState | undefined {
  if (!opener) return undefined;
  const { hash, line, label, name, role, parent, createdAt, disabled, expiresAt } = session;
  const settings: KeySettings = {
    ...opener.settings,
    ...{ hash, line, label, name, role, parent, createdAt, scope: "inference" },
    replacedBy: opener.settings.replacedBy ?? parent,
    disabled: disabled || opener.settings.disabled || !allows(opener.settings, "call"),
    expiresAt: Math.min(expiresAt ?? 0, opener.settings.expiresAt ?? Infinity),
  };
  return { ...opener, settings };
}

export function checkAccess(book: Book, pass: Pass, permission: Permission, now: number): Access {
  const key = findKey(book, pass.keyHash);
  if (!key) return refused("invalid_api_key", UNKNOWN_KEY);
  const { disabled, expiresAt, allowedIps, parent } = key.settings;
  if (disabled)
    return refused(
      "key_disabled",
      parent ? SESSION_ENDED : "The API key is disabled. Enable it, or use another.",
    );
  if (expiresAt !== null && expiresAt <= now)
    return refused("key_expired", whyExpired(key.settings, expiresAt));
  if (allowedIps && pass.range !== undefined && !allowedIps.includes(pass.range ?? "")) {
    const message =
      "This key works only from the addresses in its allowed_ips, and this request is not known to come from one.";
    return refused("address_not_allowed", message, { allowedIps });
  }
  if (!allows(key.settings, permission))
    return refused("insufficient_scope", whyBarred(key.settings, permission));
  return checkLeash(book, key.settings, permission, now) ?? { kind: "allowed", key };
}

/** An agent that could manage keys would make itself one without rules. */
function checkLeash(book: Book, key: KeySettings, permission: Permission, now: number): Refusal | null {
  const agent = book.agents.get(lineOf(key));
  const stop = stopOf(agent, now);
  if (stop && (permission === "call" || permission === "send_batches"))
    return { kind: "refused", problem: stoppedProblem(stop) };
  if (!permission.startsWith("manage_") || !isLeashed(agent, now)) return null;
  return refused(
    "insufficient_scope",
    "A key that has a rulebook, or is stopped, can manage nothing. Use its owner's key.",
  );
}

function whyExpired({ browser, parent, replacedBy }: KeySettings, expiresAt: number): string {
  if (parent) return SESSION_ENDED;
  if (browser) return "This sign-in has ended. Sign in again.";
  return `The API key expired at ${isoTime(expiresAt)}. Use ${replacedBy ? "the one that replaced it" : "another"}.`;
}

function whyBarred({ scope, role, browser }: KeySettings, permission: Permission): string {
  if (role === null || allows({ scope: "account", role, browser }, permission))
    return `A key of scope "${scope}" cannot use this route. Use a key of scope "account".`;
  return `A team's key with the role "${role}" cannot use this route. Use a higher role, or the account's own key.`;
}

/**
 * Runs a rule with its actor's settings as they are now, so that what was taken from a key since its
 * request began is not used. The operator, who has none, may do anything. A member who acts from a chat
 * has what a sign-in of theirs would.
 */
export function asActor<Value>(
  book: Book,
  actor: Actor,
  permission: Permission,
  now: number,
  rule: (manager: KeySettings | null) => Decision<Value>,
): Decision<Value> {
  if (actor === OPERATOR) return rule(null);
  const member = book.members.get(actor);
  if (member) {
    const standing = standingOf(member);
    return allows(standing, permission)
      ? rule(standing)
      : refused("insufficient_scope", whyBarred(standing, permission));
  }
  const access = checkAccess(book, { keyHash: actor }, permission, now);
  return access.kind === "refused" ? access : rule(access.key.settings);
}

export function beyondGrant(reason: string): Refusal {
  return refused("grant_exceeded", reason);
}
