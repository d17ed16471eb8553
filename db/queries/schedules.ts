import {
  and,
  desc,
  eq,
  getTableColumns,
  gt,
  isNotNull,
  isNull,
  lt,
  lte,
  notInArray,
  type SQL,
  sql,
} from "drizzle-orm";
import type { BatchItem } from "drizzle-orm/batch";
import type { AuditEvent } from "../../core/audit/events.ts";
import { noticeOfRun } from "../../core/notices/schedules.ts";
import { KEPT_RUNS, MAX_SCHEDULES_PER_ACCOUNT, type Schedule } from "../../core/schedules/schedule.ts";
import { rowsOf } from "../bulk.ts";
import type { Database } from "../client.ts";
import { dataKeys } from "../schema/data-keys.ts";
import { scheduleRuns, schedules } from "../schema/schedules.ts";
import { appendAudit } from "./audit.ts";
import { type DataKeyRow, deleteDataKey } from "./data-keys.ts";
import { lockAccount } from "./notice-preferences.ts";
import { raiseNotices } from "./notices.ts";

export type ScheduleRow = typeof schedules.$inferSelect;
export type RunRow = typeof scheduleRuns.$inferSelect;
type KeptColumns = Pick<RunRow, "sealedReply" | "receipt" | "costPico">;

/** What commits together, and only if the schedule is still at the version that was read. */
export interface ScheduleChange {
  fields: Partial<ScheduleRow>;
  event?: AuditEvent;
  started?: Pick<RunRow, "id" | "dueAt" | "startedAt">;
  ended?: Pick<RunRow, "id" | "finishedAt" | "failure">;
}

const { sealedPrompt: _prompt, ...WITHOUT_PROMPT } = getTableColumns(schedules);
const NOTHING_KEPT: KeptColumns = { sealedReply: null, receipt: null, costPico: null };

/** A condition that also holds the row until the batch commits. */
function isLocked(condition: SQL | undefined): SQL {
  return sql`exists (select from ${schedules} where ${condition} for update)`;
}

/** False, with nothing written, if the account has all the schedules that it may. */
export async function insertSchedule(db: Database, row: ScheduleRow, key: DataKeyRow, event: AuditEvent) {
  const hasRoom = lt(db.$count(schedules, eq(schedules.accountId, row.accountId)), MAX_SCHEDULES_PER_ACCOUNT);
  const wasInserted = isLocked(eq(schedules.id, row.id));
  const [, inserted] = await db.batch([
    // A statement of its own, so that the count is taken after the wait.
    lockAccount(db, row.accountId),
    db
      .insert(schedules)
      .select(sql`${rowsOf(schedules, [row])} where ${hasRoom}`)
      .returning({ id: schedules.id }),
    db.insert(dataKeys).select(sql`${rowsOf(dataKeys, [key])} where ${wasInserted}`),
    appendAudit(db, row.accountId, [event], wasInserted),
  ]);
  return inserted.length > 0;
}

/** False, with nothing written, if another write got in first. */
export async function writeSchedule(db: Database, read: Schedule, change: ScheduleChange): Promise<boolean> {
  const { fields, event, started, ended } = change;
  const isUnchanged = and(eq(schedules.id, read.id), eq(schedules.version, read.version));
  const onlyIf = isLocked(isUnchanged);
  const isNowPaused = fields.pausedReason === "failures";
  const told = ended ? [noticeOfRun(read.id, ended, isNowPaused, ended.finishedAt ?? Date.now())] : [];
  // The lock comes first, so that every statement after it gets the same answer.
  const [current] = await db.batch([
    db.select({ id: schedules.id }).from(schedules).where(isUnchanged).for("update"),
    ...(started ? [startRun(db, read.id, started, onlyIf)] : []),
    ...(ended ? endRun(db, read.id, ended, onlyIf) : []),
    ...(event ? [appendAudit(db, read.accountId, [event], onlyIf)] : []),
    ...raiseNotices(db, read.accountId, told, onlyIf),
    db
      .update(schedules)
      .set({ ...fields, version: read.version + 1 })
      .where(isUnchanged),
  ]);
  return current.length > 0;
}

function startRun(db: Database, scheduleId: string, run: Required<ScheduleChange>["started"], onlyIf: SQL) {
  const row: RunRow = {
    ...run,
    ...NOTHING_KEPT,
    scheduleId,
    status: "running",
    finishedAt: null,
    failure: null,
  };
  return db.insert(scheduleRuns).select(sql`${rowsOf(scheduleRuns, [row])} where ${onlyIf}`);
}

function endRun(
  db: Database,
  scheduleId: string,
  run: Required<ScheduleChange>["ended"],
  onlyIf: SQL,
): BatchItem<"pg">[] {
  const status = run.failure ? "failed" : "succeeded";
  const alike = and(eq(scheduleRuns.scheduleId, scheduleId), eq(scheduleRuns.status, status));
  const newest = db
    .select({ id: scheduleRuns.id })
    .from(scheduleRuns)
    .where(alike)
    .orderBy(desc(scheduleRuns.id));
  return [
    db
      .update(scheduleRuns)
      .set({ ...run, status, ...(run.failure && NOTHING_KEPT) })
      .where(and(eq(scheduleRuns.id, run.id), onlyIf)),
    db.delete(scheduleRuns).where(and(alike, notInArray(scheduleRuns.id, newest.limit(KEPT_RUNS)), onlyIf)),
  ];
}

/** False if the run has been ended by another, or deleted. */
export async function keepReply(db: Database, runId: string, kept: KeptColumns): Promise<boolean> {
  const rows = await db
    .update(scheduleRuns)
    .set(kept)
    .where(and(eq(scheduleRuns.id, runId), eq(scheduleRuns.status, "running")))
    .returning({ id: scheduleRuns.id });
  return rows.length > 0;
}

/** The schedule, its runs and its data key go in one transaction. */
export async function deleteSchedule(db: Database, { id, accountId }: Schedule, event: AuditEvent) {
  await db.batch([
    appendAudit(db, accountId, [event], isLocked(eq(schedules.id, id))),
    db.delete(schedules).where(eq(schedules.id, id)),
    deleteDataKey(db, id),
  ]);
}

function selectSchedules(db: Database) {
  return db.select(WITHOUT_PROMPT).from(schedules);
}

export async function findSchedule(db: Database, id: string): Promise<Schedule | null> {
  const [row] = await selectSchedules(db).where(eq(schedules.id, id));
  return row ?? null;
}

/** With its prompt and its data key. */
export async function findSealedSchedule(db: Database, accountId: string, id: string) {
  const [row] = await db
    .select({ schedule: schedules, key: dataKeys })
    .from(schedules)
    .innerJoin(dataKeys, eq(dataKeys.id, schedules.id))
    .where(and(eq(schedules.id, id), eq(schedules.accountId, accountId)));
  return row ?? null;
}

/** Oldest first. */
export function schedulesAfter(db: Database, accountId: string, cursor: string, limit: number) {
  return selectSchedules(db)
    .where(and(eq(schedules.accountId, accountId), gt(schedules.id, cursor)))
    .orderBy(schedules.id)
    .limit(limit);
}

/** Newest first. */
export function runsBefore(db: Database, scheduleId: string, cursor: string, limit: number) {
  return db
    .select()
    .from(scheduleRuns)
    .where(and(eq(scheduleRuns.scheduleId, scheduleId), cursor ? lt(scheduleRuns.id, cursor) : undefined))
    .orderBy(desc(scheduleRuns.id))
    .limit(limit);
}

export async function findRun(db: Database, id: string): Promise<RunRow | null> {
  const [row] = await db.select().from(scheduleRuns).where(eq(scheduleRuns.id, id));
  return row ?? null;
}

const isDue = (now: number) => and(lte(schedules.nextAt, now), isNull(schedules.runningId));

/** The accounts take turns, and a run in progress counts as a turn taken. */
export function dueSchedules(db: Database, now: number, limit: number): Promise<Schedule[]> {
  const place = sql`row_number() over (partition by ${schedules.accountId} order by ${schedules.nextAt}, ${schedules.id})`;
  const taken = sql`(select count(*) from ${schedules} as busy
    where busy.account_id = ${schedules}.account_id and busy.running_id is not null)`;
  return selectSchedules(db)
    .where(isDue(now))
    .orderBy(sql`${place} + ${taken}`, schedules.nextAt)
    .limit(limit);
}

export async function countDueSchedules(db: Database, now: number): Promise<number> {
  return db.$count(schedules, isDue(now));
}

export function schedulesRunningSince(db: Database, before: number, limit: number): Promise<Schedule[]> {
  return selectSchedules(db)
    .where(and(isNotNull(schedules.runningId), lte(schedules.lastRunAt, before)))
    .orderBy(schedules.lastRunAt)
    .limit(limit);
}
