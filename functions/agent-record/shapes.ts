import * as z from "zod";
import type { Ruling } from "../../core/agents/changes.ts";
import { amountOf } from "../../core/agents/intent.ts";
import { DECISIONS, REASON_CODES } from "../../core/agents/reasons.ts";
import { OUTCOMES, type Outcome } from "../../core/agents/tally.ts";
import { GENERATION_ID } from "../../core/calls/generation.ts";
import { formatUsd } from "../../core/money/pico.ts";
import { presentIntent, ShownIntent } from "../agents/shapes.ts";

type Recorded = Omit<Ruling, "line">;

// Only what has the form of one of our ids is put into a query, which a database may log.

export const CallId = z.string().regex(GENERATION_ID, "must be the id of a call");
export const DecisionId = z.string().regex(/^dec_[0-9a-f]{32}$/, "must be the id of a decision");
export const TrackRecordId = z.string().regex(/^trk_[0-9a-f]{32}$/, "must be the id of a track record");

export const IdPaging = z.object({
  cursor: z
    .string()
    .regex(/^((dec|trk)_[0-9a-f]{32})?$/, "must be a next_cursor from an earlier page")
    .default(""),
  limit: z.coerce.number().int().min(1).max(100).default(50),
});

export const ShownRuling = z.object({
  decision: z.enum(DECISIONS),
  reasons: z.array(z.enum(REASON_CODES)),
  intent: ShownIntent,
  policy_sha256: z.string(),
  approval_id: z.string().nullable(),
});

export function presentRuling({
  decision,
  reasons,
  intent,
  sha256,
  approvalId,
}: Recorded): z.input<typeof ShownRuling> {
  return {
    decision,
    reasons,
    intent: presentIntent(intent),
    policy_sha256: sha256,
    approval_id: approvalId ?? null,
  };
}

export const ShownOutcome = z.object({
  status: z.enum(OUTCOMES),
  amount_usd: z.string().describe("As the agent reported it."),
  over_allowed: z.boolean(),
});

export function presentOutcome(
  { status, amountPico }: Outcome,
  of: Recorded | null,
): z.input<typeof ShownOutcome> {
  return {
    status,
    amount_usd: formatUsd(amountPico),
    over_allowed: of !== null && amountPico > amountOf(of.intent),
  };
}
