import * as z from "zod";
import { APPROVAL_STATUSES, spendContext, statusOf } from "../../core/agents/approval.ts";
import type { Answer, ShownApproval } from "../../core/agents/approvals.ts";
import { REASON_CODES } from "../../core/agents/reasons.ts";
import { isoTime } from "../../core/time.ts";
import { decideAt } from "../../services/accounts/client.ts";
import type { Context } from "../../services/context.ts";
import type { KeyHolder } from "../../services/keys/api-keys.ts";
import { route } from "../route.ts";
import { Paging, pageOf } from "../shapes.ts";
import { AGENTS, presentIntent, Sha256, ShownIntent } from "./shapes.ts";

const APPROVALS = `${AGENTS}/approvals`;
const params = z.object({ id: z.string().max(100) });

export const Approval = z.object({
  id: z.string(),
  status: z.enum(APPROVAL_STATUSES),
  key_hash: z.string().describe("The key or the session that asked, which alone can use it."),
  agent_key_hash: z.string(),
  agent_name: z.string(),
  intent: ShownIntent.describe("Its amount is the most that the approval allows."),
  reasons: z.array(z.enum(REASON_CODES)),
  context: z.string().describe("A line on the agent's spending when it asked."),
  requested_at: z.iso.datetime(),
  expires_at: z.iso.datetime(),
  decided_at: z.iso.datetime().nullable(),
  decided_by: z.string().nullable(),
  can_decide: z.boolean().describe("Whether the reader is one of its approvers."),
  allow_sha256: z.string().nullable().describe("What approve-and-allow takes, if the reader can use that."),
});
const OneApproval = z.object({ data: Approval });

export function presentApproval(approval: ShownApproval): z.input<typeof Approval> {
  return {
    id: approval.id,
    status: statusOf(approval, Date.now()),
    key_hash: approval.keyHash,
    agent_key_hash: approval.agentHash,
    agent_name: approval.agentName,
    intent: presentIntent(approval.intent),
    reasons: approval.reasons,
    context: spendContext(approval),
    requested_at: isoTime(approval.requestedAt),
    expires_at: isoTime(approval.expiresAt),
    decided_at: isoTime(approval.decidedAt),
    decided_by: approval.decidedBy,
    can_decide: approval.canDecide,
    allow_sha256: approval.allowableUnder,
  };
}

async function answer(ctx: Context, { accountId, keyHash }: KeyHolder, given: Answer) {
  return { data: presentApproval(await decideAt(ctx, accountId, "decideApproval", given, keyHash)) };
}

const listApprovals = route({
  method: "get",
  path: APPROVALS,
  summary: "List the approvals of the last 75 minutes, newest first",
  access: "read_own",
  query: Paging.extend({ status: z.enum(APPROVAL_STATUSES).optional() }),
  reply: pageOf(Approval),
  async handle({ ctx, caller, query }) {
    const { approvals, nextCursor } = await decideAt(
      ctx,
      caller.accountId,
      "listApprovals",
      query,
      caller.keyHash,
    );
    return { data: approvals.map(presentApproval), next_cursor: nextCursor };
  },
});

const getApproval = route({
  method: "get",
  path: `${APPROVALS}/{id}`,
  summary: "Read an approval. This is what an agent polls",
  access: "read_own",
  params,
  reply: OneApproval,
  handle: async ({ ctx, caller, params }) => ({
    data: presentApproval(await decideAt(ctx, caller.accountId, "readApproval", params.id, caller.keyHash)),
  }),
});

const approve = route({
  method: "post",
  path: `${APPROVALS}/{id}/approve`,
  summary: "Approve an agent's request, once",
  access: "read_team",
  params,
  reply: OneApproval,
  handle: ({ ctx, caller, params }) => answer(ctx, caller, { id: params.id, status: "approved" }),
});

const deny = route({
  method: "post",
  path: `${APPROVALS}/{id}/deny`,
  summary: "Deny an agent's request",
  access: "read_team",
  params,
  reply: OneApproval,
  handle: ({ ctx, caller, params }) => answer(ctx, caller, { id: params.id, status: "denied" }),
});

const approveAndAllow = route({
  method: "post",
  path: `${APPROVALS}/{id}/approve-and-allow`,
  summary: "Approve a request, and raise the amount above which its agent asks",
  access: "manage_team",
  params,
  reads: {
    body: { class: "lookup", use: "Checks that the rulebook is the one that was read.", kept: "Nothing." },
  },
  body: z.strictObject({ sha256: Sha256.describe("The approval's allow_sha256.") }),
  reply: OneApproval,
  handle: ({ ctx, caller, params, body }) =>
    answer(ctx, caller, { id: params.id, status: "approved", allowUnder: body.sha256 }),
});

export const approvalRoutes = [listApprovals, getApproval, approve, deny, approveAndAllow];
