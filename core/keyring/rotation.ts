import { DAY_MS, HOUR_MS } from "../time.ts";

// A receipt key's life: made, logged and published; after the notice it signs, until its successor
// does; then its private half is destroyed. Its public half stays.

const TERM_MS = 7 * DAY_MS;
const NOTICE_MS = DAY_MS;
/** Far more than the clocks of two machines differ by. */
export const DESTROYED_AFTER_MS = HOUR_MS;

interface Term {
  signsFrom: number;
  /** When its successor starts. Null until it has one. */
  retiresAt: number | null;
}

/** When a key that is made now would start, or null if none is due. A late one still gets the whole notice. */
export function successorStart(newest: Term, now: number): number | null {
  const start = now + NOTICE_MS;
  return start >= newest.signsFrom + TERM_MS ? start : null;
}

/** Of keys in the order of their making: the one that signs now, and those that will after it. */
export function unretired<Key extends Term>(keys: Key[], now: number): Key[] {
  return keys.filter(({ retiresAt }) => retiresAt === null || now < retiresAt);
}
