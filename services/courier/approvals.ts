import { OPERATOR } from "../../core/account/journal.ts";
import { decideAt } from "../accounts/client.ts";
import type { Context } from "../context.ts";

/** One of our own approvals. A thread may answer it unless its agent has chosen approvers. */
export async function readApproval(ctx: Context, accountId: string, id: string) {
  const approval = await decideAt(ctx, accountId, "readApproval", id, OPERATOR);
  const { approvers } = await decideAt(ctx, accountId, "readAgent", {
    hash: approval.agentHash,
    actor: OPERATOR,
  });
  return { approval, isAnswerable: !approvers };
}
