import { firstKeptDay, periodOf } from "../../core/activity/days.ts";
import type { Period } from "../../core/statements/period.ts";
import type { Scope } from "../../db/queries/daily-sums.ts";
import { shipJournal } from "../accounts/client.ts";
import { confine } from "../activity/calls.ts";
import type { Context } from "../context.ts";
import type { Reader } from "../statements/snapshot.ts";

interface Asked extends Partial<Period> {
  key?: string;
  team?: string;
}

/** Which daily sums a reader gets, once they have its last call; and that period in the API's words. */
export async function scopeOf(ctx: Context, reader: Reader, { key, team, ...asked }: Asked) {
  const { accountId } = reader;
  const now = Date.now();
  const period = periodOf(asked, now);
  await shipJournal(ctx, accountId);
  const kept_from = firstKeptDay(ctx.config.GENERATION_RETENTION, now);
  const scope: Scope = { accountId, ...period, filters: confine(reader, { keyHash: key, teamId: team }) };
  return { scope, days: { ...period, kept_from } };
}
