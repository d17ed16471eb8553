import type { ItemOf } from "../../api/client.ts";
import { Badge, type Tone } from "../../ui/bits.tsx";
import { count } from "../../ui/format.ts";

export type Batch = ItemOf<"GET /api/v1/batches">;

export const REFRESH_MS = 1500;

export const KINDS: Record<NonNullable<Batch["endpoint"]>, string> = {
  "/v1/chat/completions": "Chat",
  "/v1/embeddings": "Embeddings",
};

const STATES: Record<Batch["status"], [Tone, string]> = {
  in_progress: ["info", "Running"],
  cancelling: ["warn", "Cancelling"],
  completed: ["good", "Completed"],
  failed: ["bad", "Failed"],
  expired: ["warn", "Expired"],
  cancelled: ["plain", "Cancelled"],
};

export function isRunning({ status }: Batch): boolean {
  return status === "in_progress" || status === "cancelling";
}

/** Its metadata goes with its results, and only its sender sees it. */
export function titleOf({ id, metadata }: Batch): string {
  return metadata?.description || `Batch …${id.slice(-8)}`;
}

export function State({ of: { status } }: { of: Batch }) {
  const [tone, words] = STATES[status];
  return <Badge tone={tone}>{words}</Badge>;
}

export function Progress({ of: batch }: { of: Batch }) {
  const { total, completed, failed } = batch.request_counts;
  if (batch.status === "failed") return <span class="faint">Nothing ran</span>;
  return (
    <div class="meter">
      <span>
        {count(completed)} of {count(total)} served{failed > 0 && `, ${count(failed)} failed`}
      </span>
      {isRunning(batch) && <progress aria-label="Lines done" max={total} value={completed + failed} />}
    </div>
  );
}
