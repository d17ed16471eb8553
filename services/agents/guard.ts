import type { Guarded } from "../../core/agents/guard.ts";
import type { ActionIntent } from "../../core/agents/intent.ts";
import { decideAt } from "../accounts/client.ts";
import { timeOrderedHex } from "../bytes.ts";
import type { Context } from "../context.ts";
import { keyring } from "../keyring/keyring.ts";
import type { KeyHolder } from "../keys/api-keys.ts";
import { newApprovalId, type Waiting } from "./plea.ts";

/** The caller must have been authorized to `act`, which checks its address. */
export async function askGuard(
  ctx: Context,
  { accountId, keyHash }: KeyHolder,
  intent: ActionIntent,
  waiting: Waiting,
): Promise<Guarded & { id: string }> {
  const id = `dec_${timeOrderedHex(Date.now())}`;
  const { name, target, amountPico, digest: details } = intent;
  const { digest } = await keyring.get(ctx);
  const asked = JSON.stringify([name, target, String(amountPico), details]);
  const plea = { ...waiting, newId: newApprovalId(), digest: digest("approval", "action", asked) };
  return { id, ...(await decideAt(ctx, accountId, "guardAction", { id, keyHash, intent, plea })) };
}
