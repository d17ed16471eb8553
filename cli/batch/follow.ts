import { setTimeout as sleep } from "node:timers/promises";
import { RUNNING } from "../../core/batches/batch.ts";
import type { Fault } from "../../core/batches/validate.ts";
import { SECOND_MS } from "../../core/time.ts";
import { type Client, patiently } from "../gateway/client.ts";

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

export function describeBatch({ status, request_counts, cost_usd }: RemoteBatch): string {
  const { total, completed, failed } = request_counts;
  return `${status}: ${completed} of ${total} served, ${failed} failed, $${cost_usd}`;
}

/** Shows a batch's progress until it ends. */
export async function follow(gateway: Client, first: RemoteBatch): Promise<RemoteBatch> {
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
