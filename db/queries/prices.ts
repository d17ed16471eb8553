import { eq, inArray, sql } from "drizzle-orm";
import type { Tile } from "../../core/tlog/tiles.ts";
import { rowsOf } from "../bulk.ts";
import type { Database } from "../client.ts";
import { priceLeaves, priceLists } from "../schema/prices.ts";
import { tlogEntries } from "../schema/tlog.ts";
import { saveTiles } from "./tlog.ts";

type PriceListRow = typeof priceLists.$inferSelect;
type LeafRow = typeof priceLeaves.$inferSelect;

export function findPriceLists(db: Database, roots: string[]): Promise<PriceListRow[]> {
  return db.select().from(priceLists).where(inArray(priceLists.root, roots));
}

/** Saving one again changes nothing. */
export async function savePriceList(
  db: Database,
  list: PriceListRow,
  leaves: LeafRow[],
  tiles: Tile[],
): Promise<void> {
  await db.batch([
    db.insert(priceLists).values(list).onConflictDoNothing(),
    db.insert(priceLeaves).select(rowsOf(priceLeaves, leaves)).onConflictDoNothing(),
    saveTiles(db, list.root, tiles),
  ]);
}

export async function readPriceLeaves(db: Database, hashes: string[]): Promise<Map<string, string>> {
  const rows = await db.select().from(priceLeaves).where(inArray(priceLeaves.hash, hashes));
  return new Map(rows.map(({ hash, leaf }) => [hash, leaf]));
}

/** Oldest first. */
export function unloggedPriceLists(db: Database, limit: number): Promise<PriceListRow[]> {
  return db
    .select()
    .from(priceLists)
    .where(sql`not exists (select from ${tlogEntries} where ${eq(tlogEntries.sha256, priceLists.root)})`)
    .orderBy(priceLists.createdAt)
    .limit(limit);
}
