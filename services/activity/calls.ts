import { fail } from "../../core/errors.ts";
import { allows } from "../../core/keys/permissions.ts";
import { DAY_MS } from "../../core/time.ts";
import { nameKeys, type Place, searchCalls } from "../../db/queries/activity.ts";
import { type NamedApp, nameApps } from "../../db/queries/apps.ts";
import type { GenerationRow } from "../../db/queries/calls.ts";
import type { Filters } from "../../db/queries/daily-sums.ts";
import { shipJournal } from "../accounts/client.ts";
import type { Context } from "../context.ts";
import { onlyKeyOf, type Reader } from "../statements/snapshot.ts";

export type NamedCall = GenerationRow & { keyName: string | null; app: NamedApp | null };

interface CallQuery {
  filters: Filters;
  project?: string;
  from?: number;
  /** The first instant that is left out. */
  until?: number;
  before?: Place;
  limit: number;
}

/** No key has this hash, and no team this id. */
const NO_KEY = "none";

/** A key that may read only its own calls, or its team's, finds nothing when it asks for others. */
export function confine(reader: Reader, filters: Filters): Filters {
  const own = onlyKeyOf(reader);
  if (own === null) return filters;
  const { settings } = reader.key;
  const { teamId } = settings;
  if (teamId && allows(settings, "read_team"))
    return { ...filters, teamId: (filters.teamId ?? teamId) === teamId ? teamId : NO_KEY };
  return { ...filters, keyHash: (filters.keyHash ?? own) === own ? own : NO_KEY };
}

/** A page, newest first, and the place of its last call if there are more. */
export async function listCalls(ctx: Context, reader: Reader, query: CallQuery) {
  const { accountId } = reader;
  // An account's clock may be ahead of the Worker's.
  const { from = 0, until = Math.max(Date.now(), from) + DAY_MS, project, limit } = query;
  if (until <= from)
    fail("invalid_request", "to: the period must end after it starts. Check both dates.", { param: "to" });
  const before = query.before && query.before.at < until ? query.before : { at: until, id: "" };
  await shipJournal(ctx, accountId);
  const filters = confine(reader, query.filters);
  const rows = await searchCalls(ctx.db, { accountId, filters, project, from, before, limit: limit + 1 });
  const last = rows.length > limit ? rows[limit - 1] : undefined;
  const next: Place | null = last ? { at: last.createdAt, id: last.id } : null;
  return { calls: await withNames(ctx, accountId, rows.slice(0, limit)), next };
}

export async function withNames(
  ctx: Context,
  accountId: string,
  rows: GenerationRow[],
): Promise<NamedCall[]> {
  const [hashes, appIds] = [rows.map(({ keyHash }) => keyHash), rows.map(({ appId }) => appId)];
  const [keys, apps] = await Promise.all([nameKeys(ctx.db, hashes), nameApps(ctx.db, accountId, appIds)]);
  return rows.map((row) => ({
    ...row,
    keyName: keys.get(row.keyHash) ?? null,
    app: apps.get(row.appId ?? "") ?? null,
  }));
}
