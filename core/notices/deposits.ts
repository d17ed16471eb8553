import type { Entry } from "../account/journal.ts";
import { formatUsd } from "../money/pico.ts";
import { type Draft, draft } from "./notice.ts";

/** A call's own payment is no news, unless it is taken back. */
export function depositNotices({ seq, at, change }: Entry): Draft[] {
  if (change.type !== "balance_posted") return [];
  const { postingId, purpose, kind, amountPico } = change.move;
  const isReversed = kind === "reversal" && (purpose === "deposit" || purpose === "payment");
  if (kind !== "deposit" && !isReversed) return [];
  const amount_usd = formatUsd(isReversed ? -amountPico : amountPico);
  const status = isReversed ? "reversed" : "credited";
  return [draft("deposit", { cause: [seq], at }, { deposit_id: postingId, status, amount_usd })];
}
