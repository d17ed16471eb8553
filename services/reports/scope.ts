import { periodOf, startOfDay } from "../../core/activity/days.ts";
import { dayOf, type Period } from "../../core/statements/period.ts";
import type { Scope } from "../../db/queries/rankings.ts";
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
  const lifetimeMs = ctx.config.GENERATION_RETENTION;
  const kept_from = lifetimeMs === null ? null : dayOf(startOfDay(Math.max(now - lifetimeMs, 0)));
  const scope: Scope = { accountId, ...period, filters: confine(reader, { keyHash: key, teamId: team }) };
  return { scope, days: { ...period, kept_from } };
}
