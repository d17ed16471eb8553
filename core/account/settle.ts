import { roomsAbove } from "../agents/calls.ts";
import { upstreamPico } from "../byok/own-key.ts";
import type { Generation } from "../calls/generation.ts";
import { maxPico, minPico, type Pico } from "../money/pico.ts";
import { MINUTE_MS } from "../time.ts";
import type { Book, KeyState } from "./book.ts";
import { capsOf, tightestCap } from "./caps.ts";
import { type Change, type Decision, decided } from "./journal.ts";
import { addSpend, NO_SPEND } from "./spend.ts";
import { topUp } from "./top-up.ts";

export type Settlement =
  | { kind: "settled" }
  /** Only this much can be charged. It is now held, so that a receipt signed for it will settle. */
  | { kind: "short"; chargeablePico: Pico }
  /** The hold has already been settled or released. */
  | { kind: "no_hold" };

/**
 * Commits a charge with its receipt. A receipt states what was charged, so a cost that the caps
 * have no room for is sent back to be signed again, and is never trimmed here.
 */
export function settle(
  book: Book,
  generation: Generation,
  now: number,
  opening?: number,
): Decision<Settlement> {
  const hold = book.holds.get(generation.id);
  if (!hold || hold.opening !== (opening ?? hold.opening)) return decided({ kind: "no_hold" });
  const key = book.keys.get(hold.successor ?? hold.keyHash);
  const settled = (): Decision<Settlement> =>
    decided(
      { kind: "settled" },
      { type: "hold_settled", keyHash: hold.keyHash, project: hold.project, generation },
      ...(key ? topUpIfLow(book, key, generation, now) : []),
    );
  if (generation.costPico <= hold.amountPico) return settled();
  // A smaller receipt is being signed, so a slow copy of this one must not find room that has come free since.
  if (hold.isTrimmed && !hold.expired) return decided({ kind: "short", chargeablePico: hold.amountPico });

  // What the provider has billed to the account's own key cannot be trimmed, so it takes its room first.
  const byokPico = maxPico(upstreamPico(generation.byok) - (hold.byokPico ?? 0n), 0n);
  const roomPico = key
    ? minPico(
        tightestCap(capsOf(book, key, hold, now), { amountPico: 0n, byokPico }).leftPico,
        ...roomsAbove(book, key, hold, now).map((pico) => pico - byokPico),
      )
    : 0n;
  const chargeablePico = hold.amountPico + maxPico(roomPico, 0n);
  if (generation.costPico <= chargeablePico) return settled();
  return decided(
    { kind: "short", chargeablePico },
    { type: "hold_resized", id: hold.id, amountPico: chargeablePico, expiresAt: now + MINUTE_MS },
  );
}

/** By what the key will have spent. Other calls' holds are worst cases, and do not make it low. */
function topUpIfLow(book: Book, key: KeyState, { costPico, byok }: Generation, now: number): Change[] {
  if (!key.settings.topUp) return [];
  const spend = addSpend(key.spend, costPico, now);
  const byokSpend = addSpend(key.byokSpend ?? NO_SPEND, upstreamPico(byok), now);
  const charged = { ...key, spend, byokSpend, heldPico: 0n, byokHeldPico: 0n };
  return topUp(book, charged, key.settings.topUp.belowPico, now, costPico).changes;
}

/** Ends a hold without a charge. The generation, if there is one, records the failed attempts. */
export function release(book: Book, id: string, generation: Generation | null): Decision<null> {
  const hold = book.holds.get(id);
  if (!hold) return decided(null);
  return decided(null, {
    type: "hold_released",
    id,
    keyHash: hold.keyHash,
    project: hold.project,
    generation,
  });
}

export type Abandonment = "running" | "abandoned" | "no_hold";

/** Ends the hold of a call that has died, so that it can be run again without being charged twice. */
export function abandon(book: Book, id: string, isDead: boolean, now: number): Decision<Abandonment> {
  const hold = book.holds.get(id);
  if (!hold) return decided("no_hold");
  if (!isDead && hold.expiresAt > now) return decided("running");
  return decided("abandoned", { type: "hold_released", id, keyHash: hold.keyHash, generation: null });
}

/** Frees the money of calls whose Worker died. Gives the number of holds that expired. */
export function expireHolds(book: Book, now: number): Decision<number> {
  const changes = [...book.holds.values()]
    .filter((hold) => !hold.expired && hold.expiresAt <= now)
    .map(({ id }): Change => ({ type: "hold_expired", id }));
  return { kind: "decided", value: changes.length, changes };
}

/** When `expireHolds` next has work; infinite if never. */
export function nextExpiry(book: Book): number {
  let next = Infinity;
  for (const hold of book.holds.values()) if (!hold.expired) next = Math.min(next, hold.expiresAt);
  return next;
}

/** Drops the expired holds that retention has taken from storage. They can no longer be settled. */
export function forgetHolds(ids: string[]): Decision<null> {
  return { kind: "decided", value: null, changes: ids.map((id) => ({ type: "hold_forgotten", id })) };
}
