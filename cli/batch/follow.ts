import { setTimeout as sleep } from "node:timers/promises";
import { RUNNING } from "../../core/batches/batch.ts";
import type { Fault } from "../../core/batches/validate.ts";
import { MINUTE_MS, SECOND_MS } from "../../core/time.ts";
import { type Operator, Outage } from "../operator.ts";

const PATIENCE_MS = 10 * MINUTE_MS;
const [FIRST_POLL_MS, SLOWEST_POLL_MS] = [100, 5 * SECOND_MS];

export interface RemoteBatch {
  id: string;
  status: string;
  output_file_id: string | null;
  error_file_id: string | null;
  errors: { data: Fault[] } | null;
  request_counts: { total: number; completed: number; failed: number };
  cost_usd: string;
}

/** Waits out a restart of the gateway. `ask` must be safe to repeat. */
export async function patiently<Reply>(ask: () => Promise<Reply>): Promise<Reply> {
  const deadline = Date.now() + PATIENCE_MS;
  for (let tries = 0; ; tries++) {
    try {
      return await ask();
    } catch (error) {
      if (!(error instanceof Outage) || Date.now() > deadline) throw error;
      if (tries === 0) console.error(`${error.message} Trying again for ${PATIENCE_MS / MINUTE_MS} minutes.`);
      await sleep(SECOND_MS);
    }
  }
}

export function describeBatch({ status, request_counts, cost_usd }: RemoteBatch): string {
  const { total, completed, failed } = request_counts;
  return `${status}: ${completed} of ${total} served, ${failed} failed, $${cost_usd}`;
}

/** Shows a batch's progress until it ends. */
export async function follow(gateway: Operator, first: RemoteBatch): Promise<RemoteBatch> {
  const { stderr } = process;
  const clear = stderr.isTTY ? "\r\x1b[K" : "";
  let [batch, shown, pollMs] = [first, "", FIRST_POLL_MS];
  while (RUNNING.some((status) => status === batch.status)) {
    const progress = describeBatch(batch);
    if (progress !== shown) stderr.write(clear ? clear + progress : `${progress}\n`);
    shown = progress;
    await sleep(pollMs);
    pollMs = Math.min(pollMs * 1.2, SLOWEST_POLL_MS);
    batch = await patiently(() => gateway.request<RemoteBatch>("GET", `/v1/batches/${first.id}`));
  }
  stderr.write(clear);
  return batch;
}
