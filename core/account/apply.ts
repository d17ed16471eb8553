import { upstreamPico } from "../byok/own-key.ts";
import type { Book, Hold, KeyState } from "./book.ts";
import type { Change, Entry } from "./journal.ts";
import { correctUse, countUse } from "./rates.ts";
import { addSpend, NO_SPEND } from "./spend.ts";

/** Numbers a change and applies it. */
export function record(book: Book, change: Change, now: number): Entry {
  const entry = { seq: book.seq + 1, at: now, change };
  apply(book, entry);
  return entry;
}

/** The only writer of a book. It decides nothing, so replaying a journal always gives the same book. */
export function apply(book: Book, { seq, at, change }: Entry): void {
  if (seq !== book.seq + 1) throw new RangeError("journal entry out of order");
  book.seq = seq;
  book.clock = at;
  switch (change.type) {
    case "balance_moved":
      book.balancePico += change.movement.amountPico;
      book.movements.set(change.movement.reference, change.movement);
      return;
    case "key_saved": {
      const key = book.keys.get(change.key.hash) ?? { heldPico: 0n, spend: NO_SPEND, recent: [] };
      book.keys.set(change.key.hash, { ...key, settings: change.key });
      return;
    }
    case "key_deleted":
      book.keys.delete(change.key.hash);
      return;
    case "settings_changed":
      book.settingsVersion = change.version;
      return;
    case "hold_opened":
      putHold(book, change.hold);
      editKey(book, change.hold.keyHash, (key) => ({ recent: countUse(key, at, 1, change.hold.tokens) }));
      return;
    case "hold_resized": {
      const { amountPico, expiresAt } = change;
      putHold(book, { ...takeHold(book, change.id), amountPico, expiresAt, expired: false });
      return;
    }
    case "hold_settled": {
      const { id, costPico, usage, byok } = change.generation;
      const hold = takeHold(book, id);
      book.balancePico -= costPico;
      book.spentPico += costPico;
      editKey(book, hold.keyHash, (key) => ({
        spend: addSpend(key.spend, costPico, at),
        ...(byok && { byokSpend: addSpend(key.byokSpend ?? NO_SPEND, upstreamPico(byok), at) }),
        recent: correctUse(key, hold, usage.prompt + usage.completion, at),
      }));
      return;
    }
    case "hold_released": {
      const hold = takeHold(book, change.id);
      editKey(book, hold.keyHash, (key) => ({ recent: correctUse(key, hold, 0, at) }));
      return;
    }
    case "hold_expired":
      putHold(book, { ...takeHold(book, change.id), amountPico: 0n, byokPico: 0n, expired: true });
      return;
    case "hold_forgotten":
      // Its row is already gone, so a book that was loaded since then does not have it.
      book.holds.delete(change.id);
      return;
    case "tokens_bought":
      book.balancePico -= change.amountPico;
      book.spentPico += change.amountPico;
      editKey(book, change.keyHash, (key) => ({
        spend: addSpend(key.spend, change.amountPico, at),
        recent: countUse(key, at, 1, 0),
      }));
      return;
    case "tokens_redeemed":
      book.balancePico += change.amountPico;
      return;
    case "tokens_exchanged":
      takeHold(book, change.id);
      return;
  }
}

function putHold(book: Book, hold: Hold): void {
  book.holds.set(hold.id, hold);
  countHold(book, hold, 1n);
}

function takeHold(book: Book, id: string): Hold {
  const hold = book.holds.get(id);
  if (!hold) throw new RangeError("journal entry for an unknown hold");
  book.holds.delete(id);
  countHold(book, hold, -1n);
  return hold;
}

function countHold(book: Book, { keyHash, amountPico, byokPico }: Hold, sign: 1n | -1n): void {
  book.heldPico += sign * amountPico;
  editKey(book, keyHash, (key) => ({
    heldPico: key.heldPico + sign * amountPico,
    ...(byokPico && { byokHeldPico: (key.byokHeldPico ?? 0n) + sign * byokPico }),
  }));
}

/** A key may be deleted while its call runs. The balance is then all that is left to update. */
function editKey(book: Book, hash: string, edit: (key: KeyState) => Partial<KeyState>): void {
  const key = book.keys.get(hash);
  if (key) book.keys.set(hash, { ...key, ...edit(key) });
}
