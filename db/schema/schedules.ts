import { sql } from "drizzle-orm";
import { index, jsonb, pgTable, text } from "drizzle-orm/pg-core";
import { field } from "../../core/inventory/declarations.ts";
import type { Cadence } from "../../core/schedules/cadence.ts";
import type { RunError, Schedule } from "../../core/schedules/schedule.ts";
import { type DeclaredTable, declareTable } from "../declare.ts";
import { accounts } from "./accounts.ts";
import { instant, pico, wholeNumber } from "./columns.ts";

export const RUN_STATUSES = ["running", "succeeded", "failed"] as const;

const SEALED = { review: "AES-256-GCM ciphertext, under the schedule's own key in data_keys." };

export const schedules = pgTable(
  "schedules",
  {
    id: text("id").primaryKey(),
    accountId: text("account_id")
      .notNull()
      .references(() => accounts.id),
    name: text("name").notNull(),
    sealedPrompt: text("sealed_prompt").notNull(),
    model: text("model").notNull(),
    keyHash: text("key_hash").notNull(),
    savedBy: text("saved_by").notNull(),
    maxCostPico: pico("max_cost_pico").notNull(),
    maxTokens: wholeNumber("max_tokens"),
    cadence: jsonb("cadence").$type<Cadence>().notNull(),
    timeZone: text("time_zone").notNull(),
    nextAt: instant("next_at"),
    pausedReason: text("paused_reason").$type<NonNullable<Schedule["pausedReason"]>>(),
    failures: wholeNumber("failures").notNull(),
    lastFailure: text("last_failure").$type<RunError>(),
    runningId: text("running_id"),
    lastRunAt: instant("last_run_at"),
    version: wholeNumber("version").notNull(),
    createdAt: instant("created_at").notNull(),
    updatedAt: instant("updated_at").notNull(),
  },
  (table) => [
    index("schedules_by_account").on(table.accountId, table.id),
    index("schedules_by_slot").on(table.nextAt),
    index("schedules_running").on(table.accountId).where(sql`${table.runningId} is not null`),
  ],
);

const schedulesDeclaration = declareTable(schedules, {
  holds: "The prompts that customers have asked us to run again and again.",
  grain: "unrelated",
  retention: [{ kind: "keep", until: "its owner deletes the schedule" }],
  columns: {
    id: field("identifier", "Its time of making and a random number."),
    accountId: field("identifier", "The account that owns it."),
    name: field("caller_setting", "The name that its owner gave it."),
    sealedPrompt: field("sealed_content", "The prompt.", SEALED),
    model: field("identifier", "The catalogue's id for the model."),
    keyHash: field("hash", "The API key that pays."),
    savedBy: field("hash", "The API key that last saved it."),
    maxCostPico: field("amount", "The most that one run may cost."),
    maxTokens: field("count", "The limit on a reply's length, if it has one."),
    cadence: field("caller_setting", "When it runs.", {
      review: "A fixed word, with a minute, a time and weekday, or a cron expression that has been parsed.",
    }),
    timeZone: field("caller_setting", "The IANA time zone of those times."),
    nextAt: field("time", "When it is next due, unless it is paused."),
    pausedReason: field("code", "Whether it is paused by request or for failing."),
    failures: field("count", "How many runs in a row have failed."),
    lastFailure: field("code", "How its last run failed, if it did, from a fixed list."),
    runningId: field("identifier", "The run in progress, if there is one."),
    lastRunAt: field("time", "When its last run began."),
    version: field("count", "How many times the row has been written."),
    createdAt: field("time", "When it was made."),
    updatedAt: field("time", "When it was last saved."),
  },
});

export const scheduleRuns = pgTable(
  "schedule_runs",
  {
    id: text("id").primaryKey(),
    scheduleId: text("schedule_id")
      .notNull()
      .references(() => schedules.id, { onDelete: "cascade" }),
    status: text("status", { enum: RUN_STATUSES }).notNull(),
    dueAt: instant("due_at"),
    startedAt: instant("started_at").notNull(),
    finishedAt: instant("finished_at"),
    failure: text("failure").$type<RunError>(),
    sealedReply: text("sealed_reply"),
    receipt: text("receipt"),
    costPico: pico("cost_pico"),
  },
  (table) => [index("schedule_runs_by_schedule").on(table.scheduleId, table.id)],
);

const scheduleRunsDeclaration = declareTable(scheduleRuns, {
  holds: "Each schedule's last ten replies and last ten failures, and its run in progress.",
  grain: "per_call",
  retention: [{ kind: "keep", until: "ten later runs have ended the same way, or the schedule is deleted" }],
  columns: {
    id: field("identifier", "The id of the run's call."),
    scheduleId: field("identifier", "The schedule."),
    status: field("code", "Running, succeeded or failed."),
    dueAt: field("time", "The slot that it is for, unless it was asked for."),
    startedAt: field("time", "When it began."),
    finishedAt: field("time", "When it ended."),
    failure: field("code", "How it failed, from a fixed list, without the error's message."),
    sealedReply: field("sealed_content", "The reply, and its receipt's salt.", SEALED),
    receipt: field("record", "The signed receipt.", {
      review: "The same as in generations: ids, counts, the cost and salted hashes.",
    }),
    costPico: field("amount", "What it was charged."),
  },
});

export const SCHEDULE_TABLES: DeclaredTable[] = [schedulesDeclaration, scheduleRunsDeclaration];
