import { pageOfDueBatches, recordPurge } from "../db/queries/batches.ts";
import { askBatch } from "../services/batches/client.ts";
import type { Context } from "../services/context.ts";
import type { Job } from "./job.ts";

const BATCHES_A_STEP = 100;

/** A batch runs and empties itself by alarm. This covers an alarm that the platform dropped. */
export const batchBackstop: Job = {
  name: "batch-backstop",
  async step(ctx, cursor) {
    const ids = await pageOfDueBatches(ctx.db, cursor, BATCHES_A_STEP, Date.now());
    const counts = { woken: 0, empty: 0, failed: 0 };
    for (const id of ids) counts[await visit(ctx, id).catch(() => "failed" as const)]++;
    return {
      counts,
      cursor: ids[BATCHES_A_STEP - 1] ?? null,
      failure: counts.failed > 0 ? "batches" : undefined,
    };
  },
};

async function visit(ctx: Context, id: string): Promise<"woken" | "empty"> {
  if (await askBatch(ctx, id, (batch) => batch.wake())) return "woken";
  await recordPurge(ctx.db, id, Date.now());
  return "empty";
}
