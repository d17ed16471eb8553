import { and, type SQL, type SQLWrapper, sql } from "drizzle-orm";
import type { Outcome } from "../../core/activity/outcome.ts";
import type { Lane } from "../../core/lanes/lanes.ts";
import { boundsOf, type Period } from "../../core/statements/period.ts";
import { isoTime } from "../../core/time.ts";
import { isKeys } from "./keys.ts";

// daily_usage, daily_apps and daily_reports name their columns alike, so these conditions fit any of them.

export interface Filters {
  keyHash?: string;
  teamId?: string;
  model?: string;
  provider?: string;
  lane?: Lane;
  outcome?: Outcome;
}

type Columns = Record<Exclude<keyof Filters, "teamId">, SQLWrapper>;

export interface Scope extends Period {
  accountId: string;
  /** Only daily_usage has a column for each. All three can be asked for a key or a team. */
  filters: Filters;
}

const SUMS: Columns = {
  keyHash: sql`key_hash`,
  model: sql`model`,
  provider: sql`provider`,
  lane: sql`lane`,
  outcome: sql`outcome`,
};

/** A row's day, as YYYY-MM-DD. */
export const DAY = sql<string>`to_char((day_end at time zone 'UTC') - interval '1 day', 'YYYY-MM-DD')`;

/** Undefined if nothing is filtered. */
export function matching({ keyHash, teamId, ...filters }: Filters, columns: Columns = SUMS): SQL | undefined {
  const names = Object.keys(filters) as (keyof typeof filters)[];
  return and(
    ...names.map((name) => (filters[name] ? sql`${columns[name]} = ${filters[name]}` : undefined)),
    keyHash ? isKeys(columns.keyHash, keyHash) : undefined,
    teamId ? sql`${columns.keyHash} in (select hash from api_keys where team_id = ${teamId})` : undefined,
  );
}

export function onDays(period: Period): SQL {
  const { start, end } = boundsOf(period);
  return sql`day_end > ${isoTime(start)} and day_end <= ${isoTime(end)}`;
}

export function inScope({ accountId, filters, ...period }: Scope): SQL | undefined {
  return and(sql`account_id = ${accountId}`, onDays(period), matching(filters));
}
