import { and, desc, eq, gte, inArray, type SQL, sql } from "drizzle-orm";
import { X402_PAYER, X402_PAYER_NAME } from "../../core/account/postings.ts";
import { DAY_MS, isoTime } from "../../core/time.ts";
import type { Database } from "../client.ts";
import { generations } from "../schema/calls.ts";
import { apiKeys } from "../schema/keys.ts";
import type { GenerationRow } from "./calls.ts";
import { type Filters, matching } from "./daily-sums.ts";

/** A call's place in the order of time. */
export interface Place {
  at: number;
  id: string;
}

interface Search {
  accountId: string;
  filters: Filters;
  /** The daily sums do not know it. */
  project?: string;
  from: number;
  before: Place;
  limit: number;
}

/** Newest first. */
export function searchCalls(db: Database, search: Search): Promise<GenerationRow[]> {
  const { accountId, filters, project } = search;
  const matches = matching(filters);
  const found =
    matches && !project
      ? sql`${generations.id} = any(array(${idsByGroup(search, matches)}))`
      : and(
          eq(generations.accountId, accountId),
          inSpan(search),
          project ? inProject(project, filters) : undefined,
        );
  return db
    .select()
    .from(generations)
    .where(found)
    .orderBy(desc(generations.createdAt), desc(generations.id))
    .limit(search.limit);
}

/** Only a project's own calls are read, and tried against the other filters. */
function inProject(project: string, filters: Filters): SQL | undefined {
  const { keyHash, model, provider, lane, complete, cancelled } = generations;
  const outcome = sql`call_outcome(${provider}, ${complete}, ${cancelled})`;
  return and(
    eq(generations.project, project),
    matching(filters, { keyHash, model, provider, lane, outcome }),
  );
}

function inSpan({ from, before }: Search): SQL | undefined {
  const { createdAt, id } = generations;
  return and(gte(createdAt, from), sql`(${createdAt}, ${id}) < (${isoTime(before.at)}, ${before.id})`);
}

/**
 * A group is the calls that share a key, model, provider, lane and outcome, and `generations_by_group` has each
 * in order. The daily sums say which groups match, so no call is read only to be passed over:
 *
 * 1. Each sum has a call, so the page lies within the days of the newest `limit` sums of whole days.
 * 2. Of those days' groups, only the `limit` with the newest calls can be on the page.
 * 3. The last of those calls is as far back as any of them need be read.
 */
function idsByGroup(search: Search, matches: SQL): SQL {
  const { accountId, from, before, limit } = search;
  const sums = sql`daily_usage where account_id = ${accountId} and ${matches} and day_end > ${isoTime(from)}`;
  const newestCalls = (since: SQL, count: number) => sql`
    select created_at, id from generations
    where account_id = ${accountId} and ${inSpan(search)} and created_at >= ${since}
      and (key_hash, model, coalesce(provider, ''), lane, call_outcome(provider, complete, cancelled))
        = (kind.key_hash, kind.model, kind.provider, kind.lane, kind.outcome)
    order by created_at desc, id desc limit ${count}`;
  const earliest = sql`'-infinity'::timestamptz`;
  const lastOfFull = (column: SQL, rows: SQL) =>
    sql`(select case when count(*) = ${limit} then min(${column}) else ${earliest} end from ${rows})`;
  return sql`
    with recent as (
      select day_end from ${sums} and day_end <= ${isoTime(before.at)} order by day_end desc limit ${limit}
    ), kinds as (
      select distinct key_hash, model, provider, lane, outcome from ${sums}
        and day_end <= ${isoTime(before.at + DAY_MS)} and day_end >= ${lastOfFull(sql`day_end`, sql`recent`)}
    ), leading_kinds as materialized (
      select kind.*, head.created_at as head_at from kinds as kind, lateral (${newestCalls(earliest, 1)}) as head
      order by head.created_at desc, head.id desc limit ${limit}
    )
    select call.id from leading_kinds as kind,
      lateral (${newestCalls(lastOfFull(sql`head_at`, sql`leading_kinds`), limit)}) as call
    order by call.created_at desc, call.id desc limit ${limit}`;
}

/** By hash. A deleted key keeps its name for a while, and its label for good. */
export async function nameKeys(db: Database, hashes: string[]): Promise<Map<string, string>> {
  if (hashes.length === 0) return new Map();
  const rows = await db
    .select({ hash: apiKeys.hash, name: apiKeys.name, label: apiKeys.label })
    .from(apiKeys)
    .where(inArray(apiKeys.hash, [...new Set(hashes)]));
  return new Map(rows.map(({ hash, name, label }) => [hash, name || label])).set(X402_PAYER, X402_PAYER_NAME);
}

export async function ownersOfKey(db: Database, hash: string) {
  const { teamId, parent } = apiKeys;
  const [row] = await db.select({ teamId, parent }).from(apiKeys).where(eq(apiKeys.hash, hash));
  return row ?? { teamId: null, parent: null };
}
