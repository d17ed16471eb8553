import { Buffer } from "node:buffer";
import { fail } from "../../core/errors.ts";
import type { Schedule } from "../../core/schedules/schedule.ts";
import {
  findSchedule,
  findSealedSchedule,
  type ScheduleChange,
  writeSchedule,
} from "../../db/queries/schedules.ts";
import { shipJournal } from "../accounts/client.ts";
import { timeOrderedHex } from "../bytes.ts";
import type { Context } from "../context.ts";
import { sealerOf } from "../keyring/data-keys.ts";
import type { Sealer } from "../keyring/sealer.ts";

export const SCHEDULE_ID = /^sched-[0-9a-f]{32}$/;

const MAX_TRIES = 12;
const RETRY_SPREAD_MS = 20;

export function newScheduleId(now: number): string {
  return `sched-${timeOrderedHex(now)}`;
}

export function noSuchSchedule(): never {
  return fail("not_found", "This account has no schedule with that id. GET /api/v1/schedules lists them.");
}

export interface OpenSchedule {
  schedule: Schedule;
  prompt: string;
  sealer: Sealer;
}

export async function openSchedule(ctx: Context, accountId: string, id: string): Promise<OpenSchedule> {
  // What is not an id may be any text, and must not reach Postgres.
  const row = SCHEDULE_ID.test(id) ? await findSealedSchedule(ctx.db, accountId, id) : null;
  if (!row) return noSuchSchedule();
  const { sealedPrompt, ...schedule } = row.schedule;
  const sealer = sealerOf(ctx, row.key);
  return { schedule, sealer, prompt: openColumn(sealer, "prompt", sealedPrompt).toString() };
}

/** `place` is "prompt", or the id of a run. */
export function sealColumn(sealer: Sealer, place: string, content: Uint8Array | string): string {
  return Buffer.from(sealer.seal(place, content)).toString("base64");
}

export function openColumn(sealer: Sealer, place: string, column: string): Buffer {
  return sealer.open(place, Buffer.from(column, "base64"));
}

/** Earlier changes may still be in the account's journal, and must come first in its audit chain. */
export async function beforeAudit(ctx: Context, accountId: string): Promise<void> {
  await shipJournal(ctx, accountId);
}

/**
 * The one way to change a schedule. `revise` runs again if another change gets in first. Gives the
 * schedule as it was written, or null if `revise` changed nothing or the schedule is gone.
 */
export async function reviseSchedule(
  ctx: Context,
  known: Schedule,
  revise: (schedule: Schedule) => ScheduleChange | null,
): Promise<Schedule | null> {
  let schedule: Schedule | null = known;
  for (let tries = 0; tries < MAX_TRIES; tries++) {
    const change = schedule && revise(schedule);
    if (!schedule || !change) return null;
    if (change.event) await beforeAudit(ctx, schedule.accountId);
    if (await writeSchedule(ctx.db, schedule, change)) {
      return { ...schedule, ...change.fields, version: schedule.version + 1 };
    }
    await scheduler.wait(Math.random() * RETRY_SPREAD_MS * tries);
    schedule = await findSchedule(ctx.db, known.id);
  }
  return fail("conflict", "The schedule kept changing while this was being saved. Send it again.");
}
