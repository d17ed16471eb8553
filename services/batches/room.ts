import { keyRoom } from "../../core/account/caps.ts";
import type { Owner } from "../../core/batches/batch.ts";
import type { Problem } from "../../core/errors.ts";
import { parseUsd } from "../../core/money/pico.ts";
import { askAccount } from "../accounts/client.ts";
import type { Context } from "../context.ts";

/** Whether a call was refused by a cap that would have room for it, were it not for the holds of other calls. */
export async function isOnlyCrowdedOut(ctx: Context, owner: Owner, { type, metadata }: Problem) {
  const { accountId, keyHash } = owner;
  const requiredPico = parseUsd(String(metadata?.required_usd));
  if (requiredPico === null) return false;
  if (type === "insufficient_credit")
    return requiredPico <= (await askAccount(ctx, accountId, (account) => account.totals())).balancePico;
  if (type !== "key_limit_exceeded") return false;
  const key = await askAccount(ctx, accountId, (account) => account.authorize(keyHash, "call"));
  return requiredPico <= (keyRoom({ ...key, heldPico: 0n, byokHeldPico: 0n }, Date.now()) ?? requiredPico);
}
