import * as z from "zod";
import { formatUsd } from "../../core/money/pico.ts";
import { unpackReply } from "../../core/schedules/reply.ts";
import { isoTime } from "../../core/time.ts";
import type { RunRow } from "../../db/queries/schedules.ts";
import { RUN_STATUSES } from "../../db/schema/schedules.ts";
import type { Sealer } from "../../services/keyring/sealer.ts";
import { openColumn } from "../../services/schedules/store.ts";

export const Run = z.object({
  generation_id: z.string(),
  status: z.enum(RUN_STATUSES),
  failure: z.string().nullable().describe("An error type."),
  due_at: z.iso
    .datetime()
    .nullable()
    .describe("Its slot, or the first that was missed. Null if it was asked for."),
  started_at: z.iso.datetime(),
  finished_at: z.iso.datetime().nullable(),
  reply: z.string().nullable().describe("The answer's text."),
  reply_truncated: z.boolean().describe("True if it was too long to keep whole."),
  finish_reason: z.string().nullable(),
  max_tokens: z.int().nullable().describe("As it was sent."),
  cost_usd: z.string(),
  receipt: z.string().nullable(),
  receipt_salt: z.string().nullable(),
  response_body: z.string().nullable().describe("The chat completion, as the receipt covers it."),
});

export function presentRun(run: RunRow, sealer: Sealer): z.input<typeof Run> {
  // A reply is stored before its charge, and is not shown until it has been paid for.
  const paid = run.status === "succeeded" ? run : null;
  const kept = paid?.sealedReply ? unpackReply(openColumn(sealer, run.id, paid.sealedReply)) : null;
  return {
    generation_id: run.id,
    status: run.status,
    failure: run.failure,
    due_at: isoTime(run.dueAt),
    started_at: isoTime(run.startedAt),
    finished_at: isoTime(run.finishedAt),
    reply: kept?.text ?? null,
    reply_truncated: kept?.isCut ?? false,
    finish_reason: kept?.finishReason ?? null,
    max_tokens: kept?.maxTokens ?? null,
    cost_usd: formatUsd(paid?.costPico ?? 0n),
    receipt: paid?.receipt ?? null,
    receipt_salt: kept?.salt ?? null,
    response_body: kept?.body ?? null,
  };
}
