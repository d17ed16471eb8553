import { and, eq, lt, sql } from "drizzle-orm";
import { isoTime } from "../../core/time.ts";
import { rowsOf } from "../bulk.ts";
import type { Database } from "../client.ts";
import { modelWatches } from "../schema/alerts.ts";
import { lockAccount } from "./notice-preferences.ts";
import { routingOf } from "./notices.ts";

export type Watch = typeof modelWatches.$inferSelect;

const isOwn = (accountId: string) => eq(modelWatches.accountId, accountId);
const isOne = (accountId: string, model: string) => and(isOwn(accountId), eq(modelWatches.model, model));

export function listWatches(db: Database, accountId: string): Promise<Watch[]> {
  return db.select().from(modelWatches).where(isOwn(accountId)).orderBy(modelWatches.model);
}

/** Gives the watch, new or not. Null if it would be one more than `most`. */
export async function insertWatch(db: Database, row: Watch, most: number): Promise<Watch | null> {
  const hasRoom = lt(db.$count(modelWatches, isOwn(row.accountId)), most);
  const [, , [watch]] = await db.batch([
    lockAccount(db, row.accountId),
    db
      .insert(modelWatches)
      .select(sql`${rowsOf(modelWatches, [row])} where ${hasRoom}`)
      .onConflictDoNothing(),
    db.select().from(modelWatches).where(isOne(row.accountId, row.model)),
  ]);
  return watch ?? null;
}

export async function deleteWatch(db: Database, accountId: string, model: string): Promise<void> {
  await db.delete(modelWatches).where(isOne(accountId, model));
}

export async function watchedModels(db: Database): Promise<string[]> {
  const rows = await db.selectDistinct({ model: modelWatches.model }).from(modelWatches);
  return rows.map(({ model }) => model);
}

/**
 * Takes a reading of the watched models. A watch whose model has been otherwise than it was last told,
 * at every reading since `steadySince`, turns over with its notice. Gives how many did.
 */
export async function noteReadings(
  db: Database,
  isDown: Map<string, boolean>,
  now: number,
  steadySince: number,
) {
  const reading = sql`(${JSON.stringify(Object.fromEntries(isDown))}::jsonb ->> model)::boolean`;
  const [, , turned] = await db.batch([
    db.execute(
      sql`update model_watches set changing_since = null where is_down = ${reading} and changing_since is not null`,
    ),
    db.execute(
      sql`update model_watches set changing_since = ${isoTime(now)} where is_down <> ${reading} and changing_since is null`,
    ),
    db.execute<{ count: string }>(sql`
      with turned as (
        update model_watches set is_down = not is_down, since = changing_since, changing_since = null
        where is_down <> ${reading} and changing_since <= ${isoTime(steadySince)} returning *)
      select count(*), notice_raise(jsonb_agg(${JSON.stringify(routingOf("model_status"))}::jsonb || jsonb_build_object(
        'account_id', account_id, 'cause', concat_ws(' ', model, extract(epoch from since)), 'at', since,
        'data', jsonb_build_object('model', model, 'status', case when is_down then 'down' else 'up' end))))
      from turned`),
  ]);
  return Number(turned.rows[0]?.count);
}
