import { type Batch, isAmong, RUNNING } from "../../core/batches/batch.ts";
import { SECOND_MS } from "../../core/time.ts";
import type { Database } from "../../db/client.ts";
import { recordBatch } from "../../db/queries/batches.ts";
import { describeError, log } from "../../services/log.ts";

/** How far Postgres may be behind the counts of a running batch. */
const RECORD_EVERY_MS = 5 * SECOND_MS;

/** Tells Postgres of a batch's changes. Lines go on while it is down, and it is told later. */
export class Recorder {
  /** What Postgres has. After a restart that is not known, so it is told again. */
  #last: { batch: Batch; at: number } | null = null;

  /** Gives the time by which to call this again; infinite if Postgres is up to date. */
  async record(db: Database, batch: Batch): Promise<number> {
    const last = this.#last;
    if (last?.batch === batch) return Infinity;
    const isOnlyProgress = isAmong(batch, RUNNING) && last?.batch.status === batch.status;
    if (isOnlyProgress && Date.now() < last.at + RECORD_EVERY_MS) return last.at + RECORD_EVERY_MS;
    try {
      await recordBatch(db, batch, Date.now());
      this.#last = { batch, at: Date.now() };
      return Infinity;
    } catch (error) {
      log("background_failed", { task: "batch_record", ...describeError(error) });
      return Date.now() + RECORD_EVERY_MS;
    }
  }
}
