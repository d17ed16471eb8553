import * as z from "zod";
import { SELF } from "../../core/agents/reach.ts";
import { decideAt } from "../../services/accounts/client.ts";
import { askGuard } from "../../services/agents/guard.ts";
import { errandOf, visibleAgent } from "../../services/agents/rulebooks.ts";
import { Approval, presentApproval } from "../agents/approvals.ts";
import { GuardDecision, OutcomeFields, presentDecision } from "../agents/guard.ts";
import { ApprovalId } from "../agents/header.ts";
import { ActionFields, Agent, presentAgent, toAction } from "../agents/shapes.ts";
import { tool } from "./tool.ts";

export const getRulebook = tool({
  name: "get_rulebook",
  description:
    "Reads the rules that bind this key (policy), whether it is stopped, and its spending against their caps.",
  effect: "none",
  input: z.strictObject({}),
  output: Agent,
  run: async (_args, { ctx, caller }) => presentAgent(await visibleAgent(ctx, caller, SELF)),
});

export const checkAction = tool({
  name: "check_action",
  description:
    "Asks the rulebook before an outside action, such as a payment or an email. Act only on allow, and then call report_outcome. On ask, wait with get_approval and send the same arguments again with the approval_id.",
  effect: "recorded",
  input: ActionFields.extend({
    approval_id: ApprovalId.optional(),
    dry_run: z.boolean().optional().describe("Only says what the answer would be. It is no leave to act."),
  }),
  output: GuardDecision.partial({ id: true, approval_id: true, policy_sha256: true }),
  async run({ approval_id = null, dry_run, ...action }, { ctx, caller }) {
    const intent = toAction(action);
    if (dry_run) return decideAt(ctx, caller.accountId, "dryRun", errandOf(caller, SELF), intent, null);
    return presentDecision(await askGuard(ctx, caller, intent, { approvalId: approval_id }));
  },
});

export const reportOutcome = tool({
  name: "report_outcome",
  description: "Says what came of an action that check_action allowed.",
  effect: "recorded",
  input: OutcomeFields.safeExtend({ id: z.string().max(100).describe("From check_action.") }),
  output: z.object({ over_allowed: z.boolean() }),
  async run({ id, status, amount_usd: amountPico }, { ctx, caller: { accountId, keyHash } }) {
    return {
      over_allowed: await decideAt(ctx, accountId, "reportOutcome", { id, keyHash, status, amountPico }),
    };
  },
});

export const getApproval = tool({
  name: "get_approval",
  description: "Reads whether an approval is still pending. A person decides it, within 15 minutes.",
  effect: "none",
  input: z.strictObject({ approval_id: ApprovalId }),
  output: Approval,
  run: async ({ approval_id }, { ctx, caller }) =>
    presentApproval(await decideAt(ctx, caller.accountId, "readApproval", approval_id, caller.keyHash)),
});
