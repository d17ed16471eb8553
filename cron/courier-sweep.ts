import { pageOfDueThreads } from "../db/queries/courier-threads.ts";
import { askThread } from "../services/courier/objects.ts";
import { addSteps, type Job, type Step } from "./job.ts";

const THREADS_A_STEP = 100;
const THREADS_AT_ONCE = 5;

/** A thread keeps its lifetimes by alarm. This covers an alarm that was dropped, and a binding that has changed. */
export const courierSweep: Job = {
  name: "courier-sweep",
  async step(ctx, cursor) {
    const ids = await pageOfDueThreads(ctx.db, cursor, THREADS_A_STEP, Date.now());
    const visit = (id: string): Promise<Step> =>
      askThread(ctx, id, (thread) => thread.sweep(id)).then(
        (removed) => ({ counts: { woken: 1, ...removed }, cursor: null }),
        () => ({ counts: { failed: 1 }, cursor: null, failure: "threads" }),
      );
    const steps: Step[] = [];
    for (let at = 0; at < ids.length; at += THREADS_AT_ONCE)
      steps.push(...(await Promise.all(ids.slice(at, at + THREADS_AT_ONCE).map(visit))));
    const all = steps.reduce(addSteps, { counts: { woken: 0 }, cursor: null });
    return { ...all, cursor: ids[THREADS_A_STEP - 1] ?? null };
  },
};
