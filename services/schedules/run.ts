import { fail, WaybillError } from "../../core/errors.ts";
import { scheduleDetails } from "../../core/schedules/audit.ts";
import { afterRun, claimSlot, type RunError, type Schedule } from "../../core/schedules/schedule.ts";
import { MINUTE_MS } from "../../core/time.ts";
import { fateOf, newCallId } from "../calls/keeper.ts";
import type { Context } from "../context.ts";
import { describeError, log } from "../log.ts";
import { deliverSoon } from "../notices/dispatch.ts";
import { problemOf } from "../problems.ts";
import { keyFault } from "./authority.ts";
import { callModel } from "./call.ts";
import { noSuchSchedule, openSchedule, reviseSchedule } from "./store.ts";

/** For all of a run's attempts together. */
const RUN_LIMIT_MS = 10 * MINUTE_MS;
/** A run that has not ended by now has lost its Worker. */
export const DEAD_AFTER_MS = RUN_LIMIT_MS + 2 * MINUTE_MS;

interface RunFailure {
  type: RunError;
  /** It can quote the prompt, so it is shown only to a caller who is waiting, and never stored. */
  message: string;
}

export interface Outcome {
  runId: string;
  failure: RunFailure | null;
  /** True if it is an earlier request's run. */
  isReplay?: true;
}

const INTERRUPTED: RunFailure = {
  type: "interrupted",
  message: "The run was cut short. Nothing was charged.",
};
const TIMED_OUT: RunFailure = {
  type: "provider_timeout",
  message: "No provider answered within a run's time.",
};

/** Null if another trigger has taken the slot, or it is no longer due. */
export async function runSlot(ctx: Context, due: Schedule): Promise<Outcome | null> {
  const runId = newCallId();
  const claimed = await reviseSchedule(ctx, due, (schedule) => {
    const startedAt = Date.now();
    const fields = claimSlot(schedule, runId, startedAt);
    return fields && { fields, started: { id: runId, dueAt: schedule.nextAt, startedAt } };
  });
  return claimed && run(ctx, claimed, runId, new AbortController().signal);
}

/** Runs it outside its slots, paused or not. `departure` aborts when the caller leaves. */
export async function runNow(
  ctx: Context,
  known: Schedule,
  departure: AbortSignal,
  runId = newCallId(),
): Promise<Outcome> {
  const claimed = await reviseSchedule(ctx, known, ({ runningId }) => {
    if (runningId) fail("conflict", "This schedule has a run in progress. Try again when that has ended.");
    const startedAt = Date.now();
    return {
      fields: { runningId: runId, lastRunAt: startedAt },
      started: { id: runId, dueAt: null, startedAt },
    };
  });
  return run(ctx, claimed ?? noSuchSchedule(), runId, departure);
}

/** Ends a run whose Worker has died, by what its account says became of the call. */
export async function settleDeadRun(ctx: Context, schedule: Schedule): Promise<void> {
  const runId = schedule.runningId;
  if (!runId) return;
  await end(ctx, schedule, { runId, failure: (await wasCharged(ctx, schedule, runId)) ? null : INTERRUPTED });
}

/** If this throws, the run stays open until `settleDeadRun` comes to it. */
async function run(ctx: Context, claimed: Schedule, runId: string, departure: AbortSignal): Promise<Outcome> {
  const deadline = new AbortController();
  const timer = setTimeout(() => deadline.abort(), RUN_LIMIT_MS);
  const failure = await attempt(ctx, claimed, runId, AbortSignal.any([departure, deadline.signal]))
    .catch(async (error): Promise<RunFailure | null> => {
      if (!(error instanceof WaybillError))
        log("background_failed", { task: "schedule", ...describeError(error) });
      const { type, message, billing } = problemOf(error);
      if (type === "caller_left" && deadline.signal.aborted) return TIMED_OUT;
      // Only an error that leaves the charge in doubt says anything of billing.
      return billing && (await wasCharged(ctx, claimed, runId)) ? null : { type, message };
    })
    .finally(() => clearTimeout(timer));
  await end(ctx, claimed, { runId, failure });
  return { runId, failure };
}

async function attempt(
  ctx: Context,
  { accountId, id }: Schedule,
  runId: string,
  signal: AbortSignal,
): Promise<RunFailure | null> {
  const open = await openSchedule(ctx, accountId, id);
  const fault = await keyFault(ctx, { accountId, keyHash: open.schedule.savedBy }, "manage_account");
  if (fault) {
    const message = `The key that last saved this schedule ${fault}. Save it again with another.`;
    return { type: "authority_revoked", message };
  }
  await callModel(ctx, open, runId, signal);
  return null;
}

/** If it was not, it now never will be. */
async function wasCharged(ctx: Context, { accountId }: Schedule, runId: string): Promise<boolean> {
  return (await fateOf(ctx, accountId, runId, true)).kind === "charged";
}

async function end(ctx: Context, claimed: Schedule, { runId, failure }: Outcome): Promise<void> {
  const type = failure?.type ?? null;
  await reviseSchedule(ctx, claimed, (schedule) => {
    if (schedule.runningId !== runId) return null;
    const at = Date.now();
    const fields = afterRun(schedule, type);
    const change = { fields, ended: { id: runId, finishedAt: at, failure: type } };
    if (!fields.pausedReason) return change;
    const details = { ...scheduleDetails({ ...schedule, ...fields }), last_failure: type };
    return {
      ...change,
      event: { at, actor: "job:schedules", action: "schedule.paused", subject: schedule.id, details },
    };
  });
  deliverSoon(ctx, claimed.accountId);
}
