import { allows } from "../../core/keys/permissions.ts";
import type { KeySettings } from "../../core/keys/settings.ts";
import { checkPeriod, isFinal, type Period } from "../../core/statements/period.ts";
import { isoTime } from "../../core/time.ts";
import type { Selection } from "../../db/queries/statements.ts";
import { shipJournal } from "../accounts/client.ts";
import type { Context } from "../context.ts";

export interface Reader {
  accountId: string;
  key: { settings: KeySettings };
}

/** Null for a key that may read the whole account. */
export function onlyKeyOf({ key: { settings } }: Reader): string | null {
  return allows(settings, "read_account") ? null : settings.hash;
}

/** Fixes which of a period's charges a reader gets, and says so in the API's words. */
export async function takeSnapshot(ctx: Context, reader: Reader, { from, to }: Period) {
  const { accountId } = reader;
  // Read before the journal ships, so that nothing earlier is left out.
  const now = Date.now();
  checkPeriod({ from, to }, now);
  const { totals } = await shipJournal(ctx, accountId);
  const selection: Selection = { accountId, keyHash: onlyKeyOf(reader), from, to, throughSeq: totals.seq };
  const moment = { as_of: isoTime(now), final: isFinal(selection, now) };
  return { selection, scope: { account_id: accountId, key_hash: selection.keyHash, from, to, ...moment } };
}
