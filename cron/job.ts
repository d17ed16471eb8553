import type { Context } from "../services/context.ts";
import { describeError, log } from "../services/log.ts";

export type Counts = Record<string, number>;

export interface Step {
  counts: Counts;
  /** Where the next step goes on from; null when the work is done. */
  cursor: string | null;
  /** How many things are left for later steps. */
  backlog?: number;
  /** A code for a part of the work that failed while the rest went on. */
  failure?: string;
}

/**
 * Cron triggers may overlap or be missed, so a job must be safe to run twice at once, and must do
 * its work in bounded steps.
 */
export interface Job {
  name: string;
  /**
   * True if a step can wait for minutes. It then runs beside its trigger's other jobs, with no
   * lease, and each trigger starts it afresh.
   */
  isLong?: boolean;
  step(ctx: Context, cursor: string | null): Promise<Step>;
}

/** Two steps as one: their counts added up, the first failure, and where the later one ended. */
export function addSteps(earlier: Step, later: Step): Step {
  const counts = { ...earlier.counts };
  for (const [name, count] of Object.entries(later.counts)) counts[name] = (counts[name] ?? 0) + count;
  return { ...later, counts, failure: earlier.failure ?? later.failure };
}

/** Visits a page of rows, in the order of their ids, and counts each under the word that `visit` gives. One's failure does not stop the rest. */
export async function visitEach<Row extends { id: string }>(
  job: string,
  rows: Row[],
  pageSize: number,
  visit: (row: Row) => Promise<string>,
): Promise<Step> {
  const counts: Counts = {};
  let failure: string | undefined;
  for (const row of rows) {
    const outcome = await visit(row).catch((error) => {
      const described = describeError(error);
      log("job_failed", { job, ...described });
      failure ??= described.error;
      return "faults";
    });
    counts[outcome] = (counts[outcome] ?? 0) + 1;
  }
  return { counts, failure, cursor: rows.length < pageSize ? null : (rows.at(-1)?.id ?? null) };
}
