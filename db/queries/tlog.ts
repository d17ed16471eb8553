import { base64 } from "@scure/base";
import { and, desc, eq, gte, inArray, lt, or, sql } from "drizzle-orm";
import type { BatchItem } from "drizzle-orm/batch";
import type { NewEntry } from "../../core/tlog/entries.ts";
import type { Tile, TileId } from "../../core/tlog/tiles.ts";
import { newValues, rowsOf } from "../bulk.ts";
import { type Database, unlessTaken } from "../client.ts";
import { merkleTiles, tlogCheckpoints, tlogEntries, tlogIdentity } from "../schema/tlog.ts";

export type EntryRow = typeof tlogEntries.$inferSelect;
type CheckpointRow = typeof tlogCheckpoints.$inferSelect;
export type Statement = BatchItem<"pg">;

/** The log's name in `merkle_tiles`. Every other tree never changes, and is named by its root. */
export const LOG_TREE = "log";

export async function readIdentity(db: Database) {
  return (await db.select().from(tlogIdentity))[0];
}

/** Keeps one that another isolate made a moment ago. */
export async function seedIdentity(db: Database, row: typeof tlogIdentity.$inferSelect): Promise<void> {
  await db.insert(tlogIdentity).values(row).onConflictDoNothing();
}

/** That of the given size, or the newest. */
export async function findCheckpoint(db: Database, size?: number): Promise<CheckpointRow | undefined> {
  const ofSize = size === undefined ? undefined : eq(tlogCheckpoints.size, size);
  return (
    await db.select().from(tlogCheckpoints).where(ofSize).orderBy(desc(tlogCheckpoints.size)).limit(1)
  )[0];
}

export async function readTiles(
  db: Database,
  ids: (TileId & { tree: string })[],
): Promise<(Tile & { tree: string })[]> {
  const { tree, level, position } = merkleTiles;
  const wanted = sql`select * from jsonb_to_recordset(${JSON.stringify(ids)}::jsonb) as id(tree text, level bigint, index bigint)`;
  const rows = await db
    .select()
    .from(merkleTiles)
    .where(sql`(${tree}, ${level}, ${position}) in (${wanted})`);
  return rows.map(({ position: index, hashes, ...row }) => ({
    ...row,
    index,
    hashes: base64.decode(hashes),
  }));
}

export function saveTiles(db: Database, tree: string, tiles: Tile[]): Statement {
  const rows = tiles.map(({ level, index, hashes }) => ({
    tree,
    level,
    position: index,
    hashes: base64.encode(hashes),
  }));
  return db
    .insert(merkleTiles)
    .select(rowsOf(merkleTiles, rows))
    .onConflictDoUpdate({
      target: [merkleTiles.tree, merkleTiles.level, merkleTiles.position],
      set: newValues(merkleTiles),
    });
}

/** One transaction. False, with nothing written, if another has taken the first entry's place. */
export function commitEntries(
  db: Database,
  entries: EntryRow[],
  checkpoint: CheckpointRow,
  also: Statement[],
): Promise<boolean> {
  const append = db.insert(tlogEntries).select(rowsOf(tlogEntries, entries));
  return unlessTaken(db.batch([append, db.insert(tlogCheckpoints).values(checkpoint), ...also]));
}

export function readEntries(db: Database, start: number, end: number): Promise<EntryRow[]> {
  const { position } = tlogEntries;
  return db
    .select()
    .from(tlogEntries)
    .where(and(gte(position, start), lt(position, end)))
    .orderBy(position);
}

/** The first entry that commits to each of these hashes, or that has it for its own leaf hash. */
export function findEntries(db: Database, hashes: string[]): Promise<EntryRow[]> {
  const { sha256, leafHash, position } = tlogEntries;
  return db
    .selectDistinctOn([sha256])
    .from(tlogEntries)
    .where(or(inArray(sha256, hashes), inArray(leafHash, hashes)))
    .orderBy(sha256, position);
}

export async function lastEntry(db: Database, kind: NewEntry["kind"]): Promise<EntryRow | undefined> {
  return (
    await db
      .select()
      .from(tlogEntries)
      .where(eq(tlogEntries.kind, kind))
      .orderBy(desc(tlogEntries.position))
      .limit(1)
  )[0];
}
