import * as z from "zod";
import type { Guarded } from "../../core/agents/guard.ts";
import { DECISIONS, Reasons } from "../../core/agents/reasons.ts";
import { OUTCOMES } from "../../core/agents/tally.ts";
import { Usd } from "../../core/money/amounts.ts";
import { decideAt } from "../../services/accounts/client.ts";
import { askGuard } from "../../services/agents/guard.ts";
import { route } from "../route.ts";
import { APPROVAL, waitingOf } from "./header.ts";
import { ActionFields, toAction } from "./shapes.ts";

export const GuardDecision = z.object({
  id: z.string(),
  decision: z.enum(DECISIONS).describe("Act only on allow."),
  reasons: Reasons,
  approval_id: z.string().nullable().describe("After ask: poll it, and ask again with X-Agent-Approval."),
  policy_sha256: z.string().nullable(),
});

export function presentDecision(guarded: Guarded & { id: string }): z.input<typeof GuardDecision> {
  const { approvalId, sha256, ...rest } = guarded;
  return { ...rest, approval_id: approvalId, policy_sha256: sha256 };
}

const check = route({
  method: "post",
  path: "/api/v1/guard/decisions",
  summary: "Ask before an outside action",
  access: "act",
  reads: {
    body: {
      class: "setting",
      use: "Judged by the key's rulebook.",
      kept: "All of it, readable: for 90 days in agent_events, and in Account.approvals if it needs one.",
    },
    headers: [APPROVAL],
  },
  body: ActionFields,
  reply: z.object({ data: GuardDecision }),
  handle: async ({ ctx, caller, body, headers }) => ({
    data: presentDecision(
      await askGuard(ctx, caller, toAction(body), waitingOf(headers["x-agent-approval"])),
    ),
  }),
});

export const OutcomeFields = z
  .strictObject({
    status: z.enum(OUTCOMES),
    amount_usd: Usd.optional().describe(
      "What was really moved. Default: what was asked for. Only for executed.",
    ),
  })
  .refine(({ status, amount_usd }) => status === "executed" || !amount_usd, {
    path: ["amount_usd"],
    error: "is only for an action that was executed",
  });

const report = route({
  method: "post",
  path: "/api/v1/guard/decisions/{id}/outcome",
  summary: "Say what came of an action that was allowed",
  access: "act",
  params: z.object({ id: z.string().max(100) }),
  reads: {
    body: {
      class: "setting",
      use: "Counts in place of the amount that was asked for.",
      kept: "In Account.tallies, and for 90 days in agent_events.",
    },
  },
  body: OutcomeFields,
  reply: z.object({
    data: z.object({ id: z.string(), status: z.enum(OUTCOMES), over_allowed: z.boolean() }),
  }),
  async handle({ ctx, caller: { accountId, keyHash }, params: { id }, body: { status, amount_usd } }) {
    const isOver = await decideAt(ctx, accountId, "reportOutcome", {
      id,
      keyHash,
      status,
      amountPico: amount_usd,
    });
    return { data: { id, status, over_allowed: isOver } };
  },
});

export const guardRoutes = [check, report];
