import { MINUTE_MS } from "../core/time.ts";
import { endLease, recordRun, takeLease } from "../db/queries/jobs.ts";
import type { Context } from "../services/context.ts";
import { describeError, log } from "../services/log.ts";
import { addSteps, type Job, type Step } from "./job.ts";
import { SCHEDULE } from "./schedule.ts";

/** How long a run that died keeps the next ones away. */
const LEASE_MS = 5 * MINUTE_MS;

/** Takes one step of each of a trigger's jobs. One job's failure does not stop the others. */
export async function runTrigger(ctx: Context, cron: string): Promise<void> {
  const jobs = SCHEDULE[cron] ?? [];
  const take = (job: Job) =>
    tick(ctx, job).catch((error) => log("job_failed", { job: job.name, ...describeError(error) }));
  const long = jobs.filter(({ isLong }) => isLong).map(take);
  for (const job of jobs.filter(({ isLong }) => !isLong)) await take(job);
  await Promise.all(long);
}

async function tick(ctx: Context, job: Job): Promise<void> {
  if (job.isLong) return void (await recorded(ctx, job, () => job.step(ctx, null)));
  const now = Date.now();
  const lease = await takeLease(ctx.db, job.name, now, now + LEASE_MS);
  if (!lease) return;
  let { cursor } = lease;
  try {
    ({ cursor } = await recorded(ctx, job, () => job.step(ctx, cursor)));
  } finally {
    await endLease(ctx.db, job.name, cursor);
  }
}

/** Runs a job from its start to its end. It needs no lease, since jobs are safe to overlap. */
export function runToEnd(ctx: Context, job: Job): Promise<Step> {
  return recorded(ctx, job, async () => {
    let whole = await job.step(ctx, null);
    while (whole.cursor !== null) whole = addSteps(whole, await job.step(ctx, whole.cursor));
    return whole;
  });
}

/** Notes how a run went, for the operator to see. */
async function recorded(ctx: Context, { name }: Job, run: () => Promise<Step>): Promise<Step> {
  const lastRunAt = Date.now();
  const timing = () => ({ name, lastRunAt, lastDurationMs: Date.now() - lastRunAt });
  const step = await run().catch(async (error) => {
    await recordRun(ctx.db, { ...timing(), lastFailure: describeError(error).error, lastCounts: null });
    throw error;
  });
  await recordRun(ctx.db, {
    ...timing(),
    lastFailure: step.failure ?? null,
    lastCounts: step.counts,
    backlog: step.backlog ?? 0,
  });
  return step;
}
