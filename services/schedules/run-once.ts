import { fail } from "../../core/errors.ts";
import type { Schedule } from "../../core/schedules/schedule.ts";
import { findRun } from "../../db/queries/schedules.ts";
import type { Context } from "../context.ts";
import { type Claimant, claimKey } from "../idempotency/claim.ts";
import { type Outcome, runNow } from "./run.ts";

/**
 * Runs a schedule now, unless the idempotency key has paid for a run already. The Guard holds only
 * the run's id, so that deleting the schedule still erases the reply.
 */
export async function runNowOnce(
  ctx: Context,
  schedule: Schedule,
  departure: AbortSignal,
  claimant: Pick<Claimant, "caller" | "idempotencyKey">,
): Promise<Outcome> {
  const claimed = await claimKey(ctx, {
    ...claimant,
    request: ["schedule run", schedule.id],
    isRunning: async (runId) => (await findRun(ctx.db, runId))?.status === "running",
  });
  if (claimed.kind === "paid") return replayOf(ctx, claimed.claim.callId);

  const { key, callId } = claimed;
  const outcome = await runNow(ctx, schedule, departure, callId).catch(async (error) => {
    // A run that began may have been charged.
    if (!(await findRun(ctx.db, callId))) await key.free(callId);
    throw error;
  });
  // If this fails, a retry asks the account.
  await (outcome.failure ? key.free(callId) : key.confirm(callId)).catch(() => null);
  return outcome;
}

async function replayOf(ctx: Context, runId: string): Promise<Outcome> {
  if (await findRun(ctx.db, runId)) return { runId, failure: null, isReplay: true };
  const message = `This run was made and charged, and ten later ones have replaced its reply. GET /api/v1/receipts/${runId} has its receipt. To run it again, use a new Idempotency-Key.`;
  return fail("reply_not_kept", message, { metadata: { generation_id: runId } });
}
