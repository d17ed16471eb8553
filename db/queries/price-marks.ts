import { eq, sql } from "drizzle-orm";
import type { Draft } from "../../core/notices/notice.ts";
import { isoTime } from "../../core/time.ts";
import { rowsOf } from "../bulk.ts";
import type { Database } from "../client.ts";
import { priceMarks } from "../schema/alerts.ts";
import { rowOfDraft } from "./notices.ts";

export type PriceMark = typeof priceMarks.$inferSelect;

export function readPriceMarks(db: Database, providerId?: string): Promise<PriceMark[]> {
  return db
    .select()
    .from(priceMarks)
    .where(providerId === undefined ? undefined : eq(priceMarks.providerId, providerId));
}

export async function addPriceMarks(db: Database, marks: PriceMark[]): Promise<void> {
  await db.insert(priceMarks).select(rowsOf(priceMarks, marks)).onConflictDoNothing();
}

/**
 * Moves each mark to its next revision, unless another has, and with it tells the accounts that have
 * called that offer since `usedSince`. Gives the number of notices.
 */
export async function movePriceMarks(
  db: Database,
  moves: { mark: PriceMark; notice: Draft }[],
  usedSince: number,
) {
  const given = JSON.stringify(moves.map(({ mark, notice }) => ({ ...mark, notice: rowOfDraft(notice) })));
  const { rows } = await db.execute<{ count: string }>(sql`
    with moved as (
      update price_marks as mark set pricing = given.pricing, revision = given.revision
      from jsonb_to_recordset(${given}::jsonb) as given("providerId" text, model text, pricing jsonb, revision bigint, notice jsonb)
      where (mark.provider_id, mark.model, mark.revision + 1) = (given."providerId", given.model, given.revision)
      returning provider_id as provider, mark.model, notice)
    select count(*), notice_raise(jsonb_agg(notice || jsonb_build_object('account_id', account_id)))
    from moved join (
      select distinct account_id, provider, model from daily_usage where day_end > ${isoTime(usedSince)}
    ) as used using (provider, model)`);
  return Number(rows[0]?.count);
}
