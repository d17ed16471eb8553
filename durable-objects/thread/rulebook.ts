import { OPERATOR } from "../../core/account/journal.ts";
import { type ApprovalStatus, statusOf } from "../../core/agents/approval.ts";
import { WaybillError } from "../../core/errors.ts";
import { decideAt } from "../../services/accounts/client.ts";
import { readApproval } from "../../services/courier/approvals.ts";
import type { Binding } from "../../services/courier/setup.ts";
import { answerInteraction, timeOutInteraction } from "./interactions.ts";
import type { Shop } from "./shop.ts";
import type { Interaction } from "./store.ts";

// The account decides one of our own approvals, since it can also be answered in the console or in
// Telegram. The thread acts there as the operator, who put the key in the channel.

const accountOf = ({ agent }: Binding) => (agent.kind === "model" ? agent.account_id : null);

function ifRefused<Value>(types: string[], value: Value) {
  return (error: unknown): Value => {
    if (error instanceof WaybillError && types.includes(error.problem.type)) return value;
    throw error;
  };
}

/** False if it has been decided elsewhere, or is for its chosen approvers alone. */
export async function decideApproval(
  { ctx }: Shop,
  binding: Binding,
  id: string,
  isApproved: boolean,
): Promise<boolean> {
  const accountId = accountOf(binding);
  if (!accountId) return false;
  const decide = async () => {
    if (!(await readApproval(ctx, accountId, id)).isAnswerable) return false;
    await decideAt(
      ctx,
      accountId,
      "decideApproval",
      { id, status: isApproved ? "approved" : "denied" },
      OPERATOR,
    );
    return true;
  };
  return decide().catch(ifRefused(["conflict", "not_found"], false));
}

/** Ends the interaction if its approval has ended elsewhere. */
export async function followApproval(
  shop: Shop,
  binding: Binding,
  { id, digest }: Interaction,
): Promise<void> {
  const accountId = accountOf(binding);
  const status: ApprovalStatus = accountId
    ? await decideAt(shop.ctx, accountId, "readApproval", digest, OPERATOR).then(
        (approval) => statusOf(approval, Date.now()),
        ifRefused(["not_found"], "expired" as const),
      )
    : "expired";
  const interaction = shop.store.interactions.get(id);
  if (status === "pending" || interaction?.state !== "pending" || shop.store.hasPresses) return;
  if (status === "expired") timeOutInteraction(shop, interaction);
  else answerInteraction(shop, interaction, status !== "denied", null);
}
