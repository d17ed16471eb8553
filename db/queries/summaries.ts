import { and, gt, inArray, isNull, lt, lte, or, type SQL, sql } from "drizzle-orm";
import type { Draft } from "../../core/notices/notice.ts";
import { type ModelWeek, WEEK_MS } from "../../core/notices/summary.ts";
import type { Database } from "../client.ts";
import { dailyUsage } from "../schema/activity.ts";
import { noticePreferences } from "../schema/notices.ts";
import { hasOptedIn, raiseNotices } from "./notices.ts";

export async function accountsToSumUp(db: Database, weekEnd: number, limit: number): Promise<string[]> {
  const { accountId, summedThrough } = noticePreferences;
  const rows = await db
    .select({ accountId })
    .from(noticePreferences)
    .where(and(hasOptedIn("weekly_summary"), or(isNull(summedThrough), lt(summedThrough, weekEnd))))
    .limit(limit);
  return rows.map((row) => row.accountId);
}

export function readWeeks(
  db: Database,
  accountIds: string[],
  weekEnd: number,
): Promise<(ModelWeek & { accountId: string })[]> {
  const { accountId, model, dayEnd, calls, outcome, promptTokens, completionTokens, costPico } = dailyUsage;
  const inWeek = gt(dayEnd, weekEnd - WEEK_MS);
  const sum = (of: SQL, when: SQL) => sql`coalesce(sum(${of}) filter (where ${when}), 0)`;
  return db
    .select({
      accountId,
      model,
      calls: sum(sql`${calls}`, inWeek).mapWith(Number),
      failedCalls: sum(sql`${calls}`, sql`${inWeek} and ${outcome} in ('broken', 'unserved')`).mapWith(
        Number,
      ),
      tokens: sum(sql`${promptTokens} + ${completionTokens}`, inWeek).mapWith(Number),
      spentPico: sum(sql`${costPico}`, inWeek).mapWith(BigInt),
      weekBeforePico: sum(sql`${costPico}`, sql`not ${inWeek}`).mapWith(BigInt),
    })
    .from(dailyUsage)
    .where(and(inArray(accountId, accountIds), gt(dayEnd, weekEnd - 2 * WEEK_MS), lte(dayEnd, weekEnd)))
    .groupBy(accountId, model)
    .orderBy(accountId, model);
}

/** An account without a summary is marked too, so that it is not looked at again until next week. */
export async function writeSummaries(db: Database, summaries: Map<string, Draft | null>, weekEnd: number) {
  await db.batch([
    db
      .update(noticePreferences)
      .set({ summedThrough: weekEnd })
      .where(inArray(noticePreferences.accountId, [...summaries.keys()])),
    ...[...summaries].flatMap(([accountId, summary]) =>
      raiseNotices(db, accountId, summary ? [summary] : []),
    ),
  ]);
}
