import type { Particulars } from "../../core/agents/calls.ts";
import type { Plea } from "../../core/agents/case.ts";
import { type CallIntent, toolNames } from "../../core/agents/intent.ts";
import type { ModelRequest } from "../../core/calls/request.ts";
import { ceilingAt } from "../../core/routing/eligibility.ts";
import { type Plan, widestPlan } from "../../core/routing/plan.ts";
import { randomHex } from "../bytes.ts";
import type { Context } from "../context.ts";
import { keyring } from "../keyring/keyring.ts";

/** A caller that can wait for an approval, with the one that it has brought. */
export interface Waiting {
  approvalId: string | null;
}

export const newApprovalId = () => `apr_${randomHex(16)}`;

export function particularsOf(request: ModelRequest, { offers }: Plan): Particulars {
  return {
    lane: request.lane?.name ?? "public",
    tools: toolNames(request),
    outputTokens: Math.max(...offers.map((offer) => ceilingAt(request, offer).outputTokens)),
  };
}

/** The digest is of the request as it would be sent on, so a preset that changes meanwhile makes it another. */
export async function pleaFor(
  ctx: Context,
  request: ModelRequest,
  plan: Plan,
  waiting: Waiting,
): Promise<Plea> {
  const { digest } = await keyring.get(ctx);
  const { dialect, operation, body } = request;
  const widened = widestPlan(request, plan);
  const widest: CallIntent = {
    kind: "call",
    models: [...new Set(widened.offers.map(({ model }) => model))],
    ...particularsOf(request, widened),
    costPico: widened.stake.amountPico + widened.stake.byokPico,
  };
  return {
    ...waiting,
    newId: newApprovalId(),
    digest: digest("approval", dialect, operation, JSON.stringify(body)),
    widest,
  };
}
