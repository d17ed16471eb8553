import type { Generation } from "../calls/generation.ts";
import { TOKEN_BEARER, type TokenSpend, worthOf } from "../tokens/spend.ts";
import type { Book, Hold } from "./book.ts";
import { type Change, type Decision, decided, refused } from "./journal.ts";

// A pool is an account in which tokens are spent. It has no keys, and its balance rests at zero.
// Its hold reserves no money: it is a spend's one chance to commit.

/** Gives `openedAt`. The expiry is the asker's, so that a late repeat cannot open again a hold that was abandoned. */
export function openSpend(book: Book, id: string, expiresAt: number, now: number): Decision<number> {
  const opened = book.holds.get(id);
  if (opened) return decided(opened.openedAt);
  if (expiresAt <= now)
    return refused("till_unavailable", "The tokens could not be taken in time. Try again.", {
      retryAfter: "1",
    });
  const hold = { id, keyHash: TOKEN_BEARER, amountPico: 0n, tokens: 0, openedAt: now, expiresAt };
  return decided(now, { type: "hold_opened", hold: { ...hold, expired: false } });
}

/** The commit point of the tokens, their change and, unless it is an exchange, the charge and receipt. */
export function commitSpend(
  book: Book,
  { id, openedAt }: Pick<Hold, "id" | "openedAt">,
  spend: TokenSpend,
  generation: Generation | null,
): Decision<"committed" | "no_hold"> {
  // A hold that was opened later is a slow copy's, from after this spend had committed or been given up.
  if (book.holds.get(id)?.openedAt !== openedAt) return decided("no_hold");
  const amountPico = generation?.costPico ?? 0n;
  const { taken, change, roundedPico } = spend;
  if (roundedPico < 0n || worthOf(taken) !== amountPico + change.valuePico + roundedPico)
    return refused("internal_error", "The tokens and their change do not add up, so they were not spent.");
  const changes: Change[] = generation
    ? [
        { type: "tokens_redeemed", amountPico },
        { type: "hold_settled", keyHash: TOKEN_BEARER, generation, spend },
      ]
    : [{ type: "tokens_exchanged", id, spend }];
  return decided("committed", ...changes);
}
