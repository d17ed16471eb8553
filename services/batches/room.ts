import { REFUSALS } from "../../core/account/caps.ts";
import type { Owner } from "../../core/batches/batch.ts";
import type { Problem } from "../../core/errors.ts";
import { parseUsd } from "../../core/money/pico.ts";
import { decideAt } from "../accounts/client.ts";
import type { Context } from "../context.ts";

const { balance, key_limit, team_budget, project_budget } = REFUSALS;
const SHARED_CAPS: string[] = [balance, key_limit, team_budget, project_budget].map(({ type }) => type);

/** Whether a call was refused by a cap that would have room for it, were it not for the holds of other calls. */
export async function isOnlyCrowdedOut(
  ctx: Context,
  owner: Owner & { project?: string },
  { type, metadata }: Problem,
) {
  const requiredPico = parseUsd(String(metadata?.required_usd));
  if (requiredPico === null || !SHARED_CAPS.includes(type)) return false;
  const caps = await decideAt(ctx, owner.accountId, "capsAtRest", owner.keyHash, owner.project ?? null);
  return caps.some(({ name, roomPico }) => name === metadata?.cap && requiredPico <= roomPico);
}
