import * as z from "zod";
import {
  batchId,
  ENDED,
  ENDPOINTS,
  fileId,
  filesOf,
  inputsUntil,
  isAmong,
  RUNNING,
  type Status,
  sizeOf,
  windowEnd,
} from "../../core/batches/batch.ts";
import type { Grant } from "../../core/inventory/declarations.ts";
import { formatUsd } from "../../core/money/pico.ts";
import { unixSeconds } from "../../core/time.ts";
import type { View } from "../../services/batches/api.ts";
import type { FileView } from "../../services/batches/read.ts";

const MAX_METADATA_PAIRS = 16;

export const REQUESTS: Grant = {
  class: "content",
  use: "Passed as it arrives to a Batch object, which checks each line and runs it as a call.",
  kept: "Sealed under a data key until the batch ends, or for 24 hours if none is made. The results and metadata, under another, for 24 hours after the end.",
};

export const Id = z.object({ id: z.string().max(100) });

export const fixedLifetime = z
  .never("cannot be set: the lifetime is 24 hours, or until you delete the file")
  .optional();

export const BatchTerms = z.strictObject({
  endpoint: z.enum(ENDPOINTS),
  completion_window: z.literal("24h").optional(),
  metadata: z
    .record(z.string().max(64), z.string().max(512))
    .refine(
      (pairs) => Object.keys(pairs).length <= MAX_METADATA_PAIRS,
      `has over ${MAX_METADATA_PAIRS} pairs`,
    )
    .nullable()
    .default(null),
  output_expires_after: fixedLifetime,
});

const Time = z.int().nullable();

export const BatchObject = z.object({
  id: z.string(),
  object: z.literal("batch"),
  endpoint: z.enum(ENDPOINTS).nullable(),
  completion_window: z.literal("24h"),
  status: z.enum([...RUNNING, ...ENDED]),
  input_file_id: z.string(),
  output_file_id: z.string().nullable(),
  error_file_id: z.string().nullable(),
  errors: z
    .object({
      object: z.literal("list"),
      data: z.array(
        z.object({
          code: z.string(),
          line: z.int().nullable(),
          message: z.string(),
          param: z.string().nullable(),
        }),
      ),
    })
    .nullable()
    .describe(
      "Why it failed before anything ran. Like metadata, only for its sender, until results_expire_at.",
    ),
  metadata: z.record(z.string(), z.string()).nullable(),
  request_counts: z.object({ total: z.int(), completed: z.int(), failed: z.int() }),
  key_hash: z.string().describe("The key that sent it, which alone can cancel it or read its results."),
  cost_usd: z.string().describe("What its lines have been charged so far."),
  discount_bps: z.int(),
  created_at: Time,
  in_progress_at: Time,
  expires_at: Time,
  finalizing_at: Time,
  completed_at: Time,
  failed_at: Time,
  expired_at: Time,
  cancelling_at: Time,
  cancelled_at: Time,
  results_expire_at: Time,
});

export function presentBatch({ batch, labels }: View): z.input<typeof BatchObject> {
  const { id, status, total, completed, failed } = batch;
  const files = filesOf(batch, Date.now());
  const time = (ms: number | null) => ms && unixSeconds(ms);
  const endedAs = (ending: Status) => (status === ending ? time(batch.endedAt) : null);
  return {
    id: batchId(id),
    object: "batch",
    endpoint: batch.endpoint,
    completion_window: "24h",
    status: BatchObject.shape.status.parse(status),
    input_file_id: fileId(id, "input"),
    output_file_id: files.includes("output") ? fileId(id, "output") : null,
    error_file_id: files.includes("errors") ? fileId(id, "errors") : null,
    errors: labels.faults?.length ? { object: "list", data: labels.faults } : null,
    metadata: labels.metadata ?? null,
    request_counts: { total, completed, failed },
    key_hash: batch.keyHash,
    cost_usd: formatUsd(batch.costPico),
    discount_bps: batch.discountBps,
    created_at: time(batch.createdAt),
    in_progress_at: status === "failed" ? null : time(batch.createdAt),
    expires_at: time(windowEnd(batch)),
    finalizing_at: endedAs("completed"),
    completed_at: endedAs("completed"),
    failed_at: endedAs("failed"),
    expired_at: endedAs("expired"),
    cancelling_at: time(batch.cancellingAt),
    cancelled_at: endedAs("cancelled"),
    results_expire_at: isAmong(batch, ENDED) ? time(batch.keptUntil) : null,
  };
}

export const FileObject = z.object({
  id: z.string(),
  object: z.literal("file"),
  bytes: z.int(),
  filename: z.string(),
  purpose: z.enum(["batch", "batch_output"]),
  status: z.literal("processed"),
  created_at: z.int(),
  expires_at: z.int(),
});

export function presentFile({ batch, labels, kind }: FileView): z.input<typeof FileObject> {
  const isInput = kind === "input";
  return {
    id: fileId(batch.id, kind),
    object: "file",
    bytes: sizeOf(batch, kind),
    filename: isInput ? (labels.filename ?? "") : `${batchId(batch.id)}_${kind}.jsonl`,
    purpose: isInput ? "batch" : "batch_output",
    status: "processed",
    created_at: unixSeconds(batch.endedAt ?? batch.uploadedAt),
    expires_at: unixSeconds(isInput ? inputsUntil(batch) : batch.keptUntil),
  };
}

/** OpenAI's form of a page. */
export function listOf<Item extends z.ZodType>(item: Item) {
  const id = z.string().nullable();
  return z.object({
    object: z.literal("list"),
    data: z.array(item),
    first_id: id,
    last_id: id,
    has_more: z.boolean(),
  });
}

export function presentList<Item extends { id: string }>(data: Item[], has_more: boolean) {
  return {
    object: "list" as const,
    data,
    first_id: data[0]?.id ?? null,
    last_id: data.at(-1)?.id ?? null,
    has_more,
  };
}
