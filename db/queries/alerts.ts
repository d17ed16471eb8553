import { and, eq, getTableColumns, type SQL, sql } from "drizzle-orm";
import { ACCOUNT, type Alert } from "../../core/notices/alerts.ts";
import type { Days } from "../../core/notices/days.ts";
import { isoTime } from "../../core/time.ts";
import { rowsOf } from "../bulk.ts";
import type { Database } from "../client.ts";
import { accounts } from "../schema/accounts.ts";
import { spendAlerts } from "../schema/alerts.ts";

export type AlertRow = typeof spendAlerts.$inferSelect;
/** `keyHash` is the newest key of its line. */
export type ShownAlert = AlertRow & { keyHash: string | null };

/** Oldest first, with the version of the account's settings as of just before. */
export async function listAlerts(db: Database, accountId: string) {
  const keyHash = sql<string | null>`(
    select hash from api_keys where account_id = ${accountId} and coalesce(line, hash) = key_line and parent is null
    order by replaced_by is not null, seq desc limit 1)`;
  const [[account], alerts] = await db.batch([
    db.select({ version: accounts.settingsVersion }).from(accounts).where(eq(accounts.id, accountId)),
    db
      .select({ ...getTableColumns(spendAlerts), keyHash })
      .from(spendAlerts)
      .where(eq(spendAlerts.accountId, accountId))
      .orderBy(spendAlerts.id),
  ]);
  return { version: account?.version ?? 0, alerts };
}

export function enabledAlerts(db: Database, accountId: string): Promise<Alert[]> {
  return db
    .select()
    .from(spendAlerts)
    .where(and(eq(spendAlerts.accountId, accountId), eq(spendAlerts.enabled, true)))
    .orderBy(spendAlerts.id);
}

export const insertAlert = (row: AlertRow) => (db: Database, onlyIf: SQL) =>
  db.insert(spendAlerts).select(sql`${rowsOf(spendAlerts, [row])} where ${onlyIf}`);

export const updateAlert = (id: string, fields: Partial<AlertRow>) => (db: Database, onlyIf: SQL) =>
  db
    .update(spendAlerts)
    .set(fields)
    .where(and(eq(spendAlerts.id, id), onlyIf));

export const deleteAlert = (id: string) => (db: Database, onlyIf: SQL) =>
  db.delete(spendAlerts).where(and(eq(spendAlerts.id, id), onlyIf));

/** The lock waits for a shipment that is still under way, and keeps the next out until the batch ends. */
function selectShippedSeq(db: Database, accountId: string) {
  return db
    .select({ seq: accounts.journalSeq })
    .from(accounts)
    .where(eq(accounts.id, accountId))
    .for("share");
}

export async function readShippedSeq(db: Database, accountId: string): Promise<number> {
  return (await selectShippedSeq(db, accountId))[0]?.seq ?? 0;
}

/**
 * What some subjects have spent on each day since a midnight, as of the entry `seq`. Calls are read
 * from their daily sums, and from the ledger only for the days whose sums retention has deleted.
 */
export async function readDays(db: Database, accountId: string, subjects: string[], since: number) {
  const inLedger = sql`
    select date_trunc('day', created_at, 'UTC'), key_hash, -amount_pico from ledger
    where account_id = ${accountId} and created_at >= ${isoTime(since)}`;
  const sumsFrom = sql`greatest(${isoTime(since)}, (select reached_at from retention_marks where rule = 'daily_usage.delete'))`;
  const [[account], { rows }] = await db.batch([
    selectShippedSeq(db, accountId),
    db.execute<{ subject: string; day: string; pico: string }>(sql`
      select subject, (extract(epoch from day) * 1000)::bigint as day, sum(pico) as pico
      from (
        select day_end - interval '24 hours' as day, key_hash, cost_pico as pico from daily_usage
        where account_id = ${accountId} and day_end > ${sumsFrom}
        union all ${inLedger} and kind = 'charge' and created_at < ${sumsFrom}
        union all ${inLedger} and kind = 'purchase'
      ) as spent
      left join api_keys on hash = key_hash,
      unnest(array[${ACCOUNT}, coalesce(line, key_hash), team_id]) as subject
      where ${JSON.stringify(subjects)}::jsonb ? subject group by 1, 2`),
  ]);
  const days: Days = new Map(subjects.map((subject) => [subject, new Map()]));
  for (const { subject, day, pico } of rows) days.get(subject)?.set(Number(day), BigInt(pico));
  return { days, seq: account?.seq ?? 0 };
}
