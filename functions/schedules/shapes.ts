import * as z from "zod";
import { ModelId } from "../../core/catalogue/provider.ts";
import type { Grant } from "../../core/inventory/declarations.ts";
import { Usd } from "../../core/money/amounts.ts";
import { formatUsd } from "../../core/money/pico.ts";
import { Cadence, TimeZone } from "../../core/schedules/cadence.ts";
import { MAX_PROMPT_BYTES, PAUSE_REASONS, type Schedule } from "../../core/schedules/schedule.ts";
import { storedLine, utf8Length } from "../../core/text.ts";
import { isoTime } from "../../core/time.ts";

/** What an owner can set. */
export const ScheduleFields = z
  .strictObject({
    name: storedLine(100),
    prompt: z
      .string()
      .regex(/\S/, "must not be blank")
      .refine((text) => utf8Length(text) <= MAX_PROMPT_BYTES, "is over the limit of 1 MB")
      .describe("Sent as one user message."),
    model: ModelId,
    key_hash: z
      .string()
      .regex(/^[0-9a-f]{64}$/, "must be a key's hash, as GET /api/v1/keys lists it")
      .describe("The key that pays. Default: the key that creates the schedule."),
    max_cost_usd: Usd.describe("The most that one run may cost."),
    max_tokens: z.int().positive().nullable().describe("Null: the most that fits max_cost_usd."),
    cadence: Cadence,
    time_zone: TimeZone.describe("Default: UTC."),
    paused: z.boolean(),
  })
  .partial();

export const SCHEDULED_PROMPT: Grant = {
  class: "content",
  use: "Sets a prompt to be run again and again, with its model, paying key, cost ceiling and times.",
  kept: "Until its owner deletes it, in schedules. The prompt is sealed, as are the last ten replies in schedule_runs.",
};

export const ScheduleId = z.object({ id: z.string().max(100) });

export const ListedSchedule = z.object({
  id: z.string(),
  name: z.string(),
  model: z.string(),
  key_hash: z.string(),
  saved_by: z
    .string()
    .describe("The hash of the key that last saved it. Each run needs that key to be valid."),
  max_cost_usd: z.string(),
  max_tokens: z.int().nullable(),
  cadence: Cadence,
  time_zone: z.string(),
  paused: z.boolean(),
  paused_reason: z.enum(PAUSE_REASONS).nullable(),
  failures: z.int().describe("In a row."),
  last_failure: z.string().nullable().describe("How the last run failed, if it did."),
  running: z.boolean(),
  next_run_at: z.iso.datetime().nullable(),
  last_run_at: z.iso.datetime().nullable(),
  created_at: z.iso.datetime(),
  updated_at: z.iso.datetime(),
});

export const OneSchedule = z.object({ data: ListedSchedule.extend({ prompt: z.string() }) });

export function presentSchedule(schedule: Schedule): z.input<typeof ListedSchedule> {
  return {
    id: schedule.id,
    name: schedule.name,
    model: schedule.model,
    key_hash: schedule.keyHash,
    saved_by: schedule.savedBy,
    max_cost_usd: formatUsd(schedule.maxCostPico),
    max_tokens: schedule.maxTokens,
    cadence: schedule.cadence,
    time_zone: schedule.timeZone,
    paused: schedule.pausedReason !== null,
    paused_reason: schedule.pausedReason,
    failures: schedule.failures,
    last_failure: schedule.lastFailure,
    running: schedule.runningId !== null,
    next_run_at: isoTime(schedule.nextAt),
    last_run_at: isoTime(schedule.lastRunAt),
    created_at: isoTime(schedule.createdAt),
    updated_at: isoTime(schedule.updatedAt),
  };
}

export function presentWithPrompt({ schedule, prompt }: { schedule: Schedule; prompt: string }) {
  return { data: { ...presentSchedule(schedule), prompt } };
}

export const NO_LANE = "a schedule runs on the public lane. Leave the header out if that will do.";
