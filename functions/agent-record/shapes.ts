import { z } from "zod";
import type { Ruling } from "../../core/agents/changes.ts";
import { amountOf } from "../../core/agents/intent.ts";
import { DECISIONS, REASON_CODES } from "../../core/agents/reasons.ts";
import { OUTCOMES, type Outcome } from "../../core/agents/tally.ts";
import { formatUsd } from "../../core/money/pico.ts";
import { presentIntent, ShownIntent } from "../agents/shapes.ts";
import { Paging } from "../shapes.ts";

type Recorded = Omit<Ruling, "line">;

export const RecordId = z.string().regex(/^[\w-]{1,100}$/, "must be an id that the gateway gave");

export const ShortPaging = Paging.extend({ limit: z.coerce.number().int().min(1).max(100).default(50) });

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
