import { lineOf, type Minted, makerOf } from "../keys/settings.ts";
import { DAY_MS, HOUR_MS } from "../time.ts";
import type { Book, KeyState } from "./book.ts";
import { type Actor, type Change, type Decision, decided, refused } from "./journal.ts";
import { asManagerOf, checkGrant, checkKeyRoom, deletionsOf, keysWhere } from "./keys.ts";

export const GRACE_MS = { "1h": HOUR_MS, "24h": DAY_MS, "7d": 7 * DAY_MS };

const MAX_IN_GRACE = 5;

interface Rotation {
  hash: string;
  successor: Minted;
  graceMs: number;
}

/** The new key takes over the old one's settings, spending and open holds, and the old one draws on them too. */
export function rotateKey(book: Book, rotation: Rotation, actor: Actor, now: number): Decision<KeyState> {
  const { hash, successor, graceMs } = rotation;
  const done = book.keys.get(successor.hash);
  if (done) return decided(done);
  return asManagerOf(book, hash, actor, now, (key, manager) => {
    const old = key.settings;
    if (old.replacedBy) return refused("conflict", "This key has been replaced. Rotate its successor.");
    if ((old.expiresAt ?? Infinity) <= now)
      return refused(
        "conflict",
        "This key has expired, and so would its successor. Change expires_at first.",
      );
    const fault = checkGrant(manager, old) ?? checkKeyRoom(book);
    if (fault) return fault;

    // Whoever rotates a key holds its new secret, so that is who must not keep it on leaving the team.
    const memberId = manager ? makerOf(manager) : old.memberId;
    const settings = { ...old, ...successor, memberId, line: lineOf(old), createdAt: now, updatedAt: null };
    const earlier = keysWhere(book, ({ replacedBy }) => replacedBy === hash);
    const hasEnded = ({ expiresAt }: typeof old) => (expiresAt ?? 0) <= now;
    const ending = { ...old, expiresAt: Math.min(old.expiresAt ?? Infinity, now + graceMs), updatedAt: now };
    const replaced = [ending, ...earlier.filter((key) => !hasEnded(key))].map((key) => ({
      ...key,
      replacedBy: settings.hash,
    }));
    if (replaced.length > MAX_IN_GRACE)
      return refused(
        "conflict",
        `${MAX_IN_GRACE} earlier keys are still in their grace. Delete one of them first.`,
      );
    const change: Change = { type: "key_rotated", from: hash, key: settings, replaced, actor };
    return decided({ ...key, settings }, ...deletionsOf(earlier.filter(hasEnded), actor), change);
  });
}

/** Refuses what `rotateKey` would, and changes nothing. */
export function checkRotation(book: Book, rotation: Rotation, actor: Actor, now: number): Decision<null> {
  const decision = rotateKey(book, rotation, actor, now);
  return decision.kind === "refused" ? decision : decided(null);
}
