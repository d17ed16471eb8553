import { MINUTE_MS } from "../core/time.ts";
import { countDueSchedules, dueSchedules, schedulesRunningSince } from "../db/queries/schedules.ts";
import { describeError, log } from "../services/log.ts";
import { DEAD_AFTER_MS, runSlot, settleDeadRun } from "../services/schedules/run.ts";
import type { Job } from "./job.ts";

/** A trigger has six connections, and its other jobs need some. */
const LANES = 4;
const RUNS_A_STEP = 500;
const DEAD_RUNS_A_STEP = 100;
/** A trigger has 15 minutes, and the last run that it starts may take ten. */
const STARTING_MS = 4 * MINUTE_MS;

/** Runs the schedules that are due. Its cursor is the time that they must be due by, so that it has an end. */
export const schedules: Job = {
  name: "schedules",
  isLong: true,
  async step(ctx, cursor) {
    const startedAt = Date.now();
    const dueBy = cursor === null ? startedAt : Number(cursor);
    const counts = { succeeded: 0, failed: 0, recovered: 0 };
    let failure: string | undefined;

    async function inLanes<Item>(queue: Item[], work: (item: Item) => Promise<void>): Promise<void> {
      const lane = async () => {
        for (let item = queue.shift(); item && Date.now() < startedAt + STARTING_MS; item = queue.shift()) {
          await work(item).catch((error) => {
            failure = "runs";
            log("job_failed", { job: schedules.name, ...describeError(error) });
          });
        }
      };
      await Promise.all(Array.from({ length: LANES }, lane));
    }

    await inLanes(
      await schedulesRunningSince(ctx.db, startedAt - DEAD_AFTER_MS, DEAD_RUNS_A_STEP),
      async (dead) => {
        await settleDeadRun(ctx, dead);
        counts.recovered++;
      },
    );
    await inLanes(await dueSchedules(ctx.db, dueBy, RUNS_A_STEP), async (due) => {
      const outcome = await runSlot(ctx, due);
      if (outcome) counts[outcome.failure ? "failed" : "succeeded"]++;
    });

    const backlog = await countDueSchedules(ctx.db, dueBy);
    const hasMore = !failure && (backlog > 0 || counts.recovered === DEAD_RUNS_A_STEP);
    return { counts, backlog, failure, cursor: hasMore ? String(dueBy) : null };
  },
};
