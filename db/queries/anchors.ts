import { lte, max, sql } from "drizzle-orm";
import type { Path } from "../../core/proofs/formats.ts";
import { unixSeconds } from "../../core/time.ts";
import type { Database } from "../client.ts";
import { anchorQueue } from "../schema/anchors.ts";
import type { Statement } from "./tlog.ts";

// The queue swings between empty and millions of rows, so the planner's statistics are often wrong.
// Each statement is written so that its work is bounded whatever they say.

export interface Waiting {
  turn: number;
  leafHash: string;
}

/** Zero if nothing is waiting. */
export async function lastTurn(db: Database): Promise<number> {
  const [row] = await db.select({ turn: max(anchorQueue.turn) }).from(anchorQueue);
  return row?.turn ?? 0;
}

export function countWaiting(db: Database, throughTurn: number): Promise<number> {
  return db.$count(anchorQueue, lte(anchorQueue.turn, throughTurn));
}

/** The oldest, up to `most`. It reads a range of turns, since a limit could sort the whole queue. */
export function readWaiting(db: Database, throughTurn: number, most: number): Promise<Waiting[]> {
  const { turn, leafHash } = anchorQueue;
  const first = sql`(select min(turn) from anchor_queue)`;
  return db
    .select({ turn, leafHash })
    .from(anchorQueue)
    .where(sql`${turn} between ${first} and least(${first} + ${most - 1}, ${throughTurn})`);
}

/**
 * Moves exactly these from the queue to an anchor, where they and the decoys are in the order of their
 * hashes. A slow shipment may since have filled a gap between them.
 */
export function placeLeaves(db: Database, anchor: number, leaves: Waiting[], decoys: string[]): Statement {
  const turns = leaves.map(({ turn }) => turn).sort((a, b) => a - b);
  return db.execute(sql`
    with taken as (
      delete from anchor_queue
      where turn between ${turns[0] ?? 0} and ${turns.at(-1) ?? 0} and turn = any(${`{${turns.join()}}`}::bigint[])
      returning turn, generation_id, leaf_hash),
    placed as (
      select generation_id, row_number() over (order by leaf_hash collate "C", turn) - 1 as leaf_index
      from (table taken union all select 0, null, unnest(${`{${decoys.join()}}`}::text[])) as leaves)
    insert into anchor_leaves (generation_id, anchor, leaf_index)
    select generation_id, ${anchor}, leaf_index from placed where generation_id is not null`);
}

type Place = Omit<Path, "hashes"> & { id: string };

/** Those of one anchor come together. */
export async function findPlaces(db: Database, callIds: string[]): Promise<Place[]> {
  // The limit keeps this one look-up for each id, where a join could scan every leaf.
  const { rows } = await db.execute<Place>(sql`
    select id, leaf_index, tree_size, root
    from jsonb_array_elements_text(${JSON.stringify(callIds)}::jsonb) as id, lateral (
      select anchor, leaf_index::int, (entry::jsonb ->> 'size')::int as tree_size, sha256 as root
      from anchor_leaves join tlog_entries on position = anchor
      where generation_id = id limit 1) as place
    order by anchor, leaf_index`);
  return rows;
}

/** The anchors since a time that have no transaction under `prefix` and their position. Only the newest few thousand are looked at. */
export async function unrecordedAnchors(db: Database, prefix: string, since: number, limit: number) {
  const { rows } = await db.execute<{ position: number; root: string }>(sql`
    select position::int, sha256 as root
    from (select * from tlog_entries where kind = 'anchor' order by position desc limit 5000) as newest
    where (entry::jsonb ->> 'at')::bigint >= ${unixSeconds(since)}
      and not exists (select from transactions where id = ${prefix} || position)
    order by position limit ${limit}`);
  return rows;
}
