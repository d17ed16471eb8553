import { openAiClient } from "../dialects/openai/client.ts";
import { refusingChecks } from "../json-check/request.ts";
import { MAX_BATCH_RESULT_BYTES } from "../limits.ts";
import type { Pico } from "../money/pico.ts";
import { DAY_MS, HOUR_MS } from "../time.ts";

export const ENDPOINTS = ["/v1/chat/completions", "/v1/embeddings"] as const;
export type Endpoint = (typeof ENDPOINTS)[number];

const UNCHECKED = "a batch's answers are not checked. Leave it out.";

export const CLIENTS = {
  "/v1/chat/completions": refusingChecks(openAiClient("chat", "openai"), UNCHECKED),
  "/v1/embeddings": refusingChecks(openAiClient("embedding", "openai"), UNCHECKED),
} satisfies Record<Endpoint, unknown>;

export const UNUSED = ["uploading", "uploaded"] as const;
export const RUNNING = ["in_progress", "cancelling"] as const;
export const ENDED = ["completed", "failed", "expired", "cancelled"] as const;
export const STATUSES = [...UNUSED, ...RUNNING, ...ENDED] as const;
export type Status = (typeof STATUSES)[number];

const FILE_LIFETIME_MS = DAY_MS;
const WINDOW_MS = DAY_MS;
const RESULTS_LIFETIME_MS = DAY_MS;
/** For the lines that are running when the window closes, and for an alarm that comes late. */
const OVERTIME_MS = 6 * HOUR_MS;

/** An uploaded file, and then the one batch that is made from it. It holds no content. */
export interface Batch {
  /** In hex. The public ids of the batch and its files are made from it. */
  id: string;
  accountId: string;
  keyHash: string;
  status: Status;
  uploadedAt: number;
  fileBytes: number;
  /** Null, like `createdAt`, until there is a batch. */
  endpoint: Endpoint | null;
  createdAt: number | null;
  cancellingAt: number | null;
  endedAt: number | null;
  /** When the last of its content goes. While it runs, this is an upper bound. */
  keptUntil: number;
  discountBps: number;
  total: number;
  completed: number;
  failed: number;
  costPico: Pico;
  /** The sizes of the two files of results. Zero if there is no such file, or it has been deleted. */
  outputBytes: number;
  errorsBytes: number;
}

export type Owner = Pick<Batch, "accountId" | "keyHash">;
export type ResultKind = "output" | "errors";
export type FileKind = "input" | ResultKind;

export function isAmong({ status }: Batch, statuses: readonly Status[]): boolean {
  return statuses.includes(status);
}

export function newUpload(id: string, { accountId, keyHash }: Owner, now: number): Batch {
  const file = { id, accountId, keyHash, uploadedAt: now, fileBytes: 0, keptUntil: now + FILE_LIFETIME_MS };
  const times = { createdAt: null, cancellingAt: null, endedAt: null };
  const counts = { total: 0, completed: 0, failed: 0, costPico: 0n, outputBytes: 0, errorsBytes: 0 };
  return { ...file, ...times, ...counts, status: "uploading", endpoint: null, discountBps: 0 };
}

export function started(now: number): Partial<Batch> {
  const keptUntil = now + WINDOW_MS + OVERTIME_MS + RESULTS_LIFETIME_MS;
  return { status: "in_progress", createdAt: now, keptUntil };
}

export function ended({ keptUntil }: Batch, status: Status, now: number): Partial<Batch> {
  return { status, endedAt: now, keptUntil: Math.min(keptUntil, now + RESULTS_LIFETIME_MS) };
}

export function windowEnd({ createdAt }: Batch): number {
  return (createdAt ?? Infinity) + WINDOW_MS;
}

/** When the input's key goes, if the batch has not ended by then. */
export function inputsUntil(batch: Batch): number {
  return Math.min(batch.keptUntil, windowEnd(batch) + OVERTIME_MS);
}

export type Halt = "batch_cancelled" | "batch_expired" | "batch_too_large";

/** Why no more lines may start, if that is so. */
export function haltOf(batch: Batch, now: number): Halt | null {
  if (batch.status === "cancelling") return "batch_cancelled";
  if (now >= windowEnd(batch)) return "batch_expired";
  return batch.outputBytes + batch.errorsBytes > MAX_BATCH_RESULT_BYTES ? "batch_too_large" : null;
}

/** The files that can be read now. */
export function filesOf(batch: Batch, now: number): FileKind[] {
  if (now >= batch.keptUntil || batch.status === "uploading") return [];
  if (!isAmong(batch, ENDED)) return ["input"];
  return (["errors", "output"] as const).filter((kind) => batch[`${kind}Bytes`] > 0);
}

export function sizeOf(batch: Batch, kind: FileKind): number {
  return kind === "input" ? batch.fileBytes : batch[`${kind}Bytes`];
}

export const batchId = (id: string) => `batch_${id}`;
export const fileId = (id: string, kind: FileKind) =>
  kind === "input" ? `file-${id}` : `file-${id}-${kind}`;
export const dataKeyId = (id: string, of: "inputs" | "results") => `${batchId(id)}/${of}`;

/** The id inside a batch's public id. Empty, which names nothing, if it is not one. */
export function parseBatchId(text: string): string {
  return /^batch_([0-9a-f]{32})$/.exec(text)?.[1] ?? "";
}

export function parseFileId(text: string): { id: string; kind: FileKind } {
  const [, id = "", kind = "input"] = /^file-([0-9a-f]{32})(?:-(output|errors))?$/.exec(text) ?? [];
  return { id, kind: kind as FileKind };
}
