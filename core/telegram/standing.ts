import { asActor } from "../account/access.ts";
import type { Book } from "../account/book.ts";
import { type Actor, type Decision, decided, refused } from "../account/journal.ts";
import { type KeySettings, signedInAs } from "../keys/settings.ts";

/** Whom a link made with this key stands for. A sign-in's key is gone in hours, and its member is not. */
export function actorOf(key: KeySettings): Actor {
  return signedInAs(key) ?? key.hash;
}

const FROM_NO_ADDRESS = refused(
  "address_not_allowed",
  "This key works only from the addresses in its allowed_ips, and a Telegram chat has none. Use another key.",
);

/** What a link's actor is now, if it may still be linked. */
export function linkStanding(book: Book, actor: Actor, now: number): Decision<KeySettings> {
  return asActor(book, actor, "read_team", now, (key) =>
    !key || key.allowedIps ? FROM_NO_ADDRESS : decided(key),
  );
}

type Balance = Pick<Book, "balancePico" | "heldPico">;

export function readBalance(book: Book, actor: Actor, now: number): Decision<Balance> {
  const { balancePico, heldPico } = book;
  return asActor(book, actor, "read_account", now, () => decided({ balancePico, heldPico }));
}
