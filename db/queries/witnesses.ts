import { and, count, desc, eq, gte, inArray, isNotNull, lt, sql } from "drizzle-orm";
import { isoTime } from "../../core/time.ts";
import type { RekorEntry } from "../../core/tlog/rekor.ts";
import { newValues } from "../bulk.ts";
import type { Database } from "../client.ts";
import { tlogCosignatures, tlogRekor } from "../schema/witnesses.ts";

const { size, witness, line, cosignedAt } = tlogCosignatures;

/** Anyone can send an old cosignature again, so only a later one replaces what is there. */
export async function saveCosignatures(db: Database, rows: (typeof tlogCosignatures.$inferSelect)[]) {
  await db
    .insert(tlogCosignatures)
    .values(rows)
    .onConflictDoUpdate({
      target: [size, witness],
      set: newValues(tlogCosignatures),
      setWhere: lt(cosignedAt, sql`excluded.cosigned_at`),
    });
}

export async function cosignatureLines(db: Database, ofSize: number, keys: string[]): Promise<string[]> {
  const rows = await db
    .select({ line })
    .from(tlogCosignatures)
    .where(and(eq(size, ofSize), inArray(witness, keys)))
    .orderBy(witness);
  return rows.map((row) => row.line);
}

/** The size of the newest checkpoint that at least this many of these witnesses have cosigned. */
export async function newestCosigned(db: Database, keys: string[], least = 1): Promise<number | undefined> {
  const [row] = await db
    .select({ size })
    .from(tlogCosignatures)
    .where(inArray(witness, keys))
    .groupBy(size)
    .having(gte(count(), least))
    .orderBy(desc(size))
    .limit(1);
  return row?.size;
}

/** False if this checkpoint is in Rekor, or the last try of any was after `since`. */
export async function claimRekorTry(db: Database, ofSize: number, now: number, since: number) {
  const { rows } = await db.execute(sql`
    insert into tlog_rekor (size, tried_at) select ${ofSize}, ${isoTime(now)}
    where coalesce((select tried_at from tlog_rekor order by size desc limit 1), 'epoch') <= ${isoTime(since)}
    on conflict (size) do update set tried_at = excluded.tried_at
    where tlog_rekor.entry is null and tlog_rekor.tried_at <= ${isoTime(since)}
    returning size`);
  return rows.length > 0;
}

export async function saveRekorEntry(db: Database, ofSize: number, uuid: string, entry: RekorEntry) {
  await db.update(tlogRekor).set({ uuid, entry }).where(eq(tlogRekor.size, ofSize));
}

/** That of the given size, or the newest. */
export async function findRekorEntry(db: Database, ofSize?: number) {
  const [row] = await db
    .select()
    .from(tlogRekor)
    .where(and(isNotNull(tlogRekor.entry), ofSize === undefined ? undefined : eq(tlogRekor.size, ofSize)))
    .orderBy(desc(tlogRekor.size))
    .limit(1);
  return row;
}
