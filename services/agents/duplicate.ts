import { decideAt } from "../accounts/client.ts";
import type { Context } from "../context.ts";
import { type KeyHolder, mintKey } from "../keys/api-keys.ts";
import type { IssuedKey } from "../keys/manage.ts";
import { editKeyShaping, readKeyShaping } from "../shaping/keys.ts";
import { errandOf } from "./rulebooks.ts";

export async function duplicateAgent(
  ctx: Context,
  caller: KeyHolder,
  hash: string,
  name?: string,
): Promise<IssuedKey> {
  const { accountId, keyHash: actor } = caller;
  const shaping = await readKeyShaping(ctx, caller, hash);
  const { key, ...minted } = await mintKey(ctx, accountId);
  const state = await decideAt(ctx, accountId, "duplicateAgent", errandOf(caller, hash), { ...minted, name });
  try {
    for (const part of ["guardrails", "routing", "tracing"] as const) {
      if (shaping[part]) await editKeyShaping(ctx, caller, { hash: minted.hash, part }, () => shaping[part]);
    }
  } catch (error) {
    // Nobody has its secret, so a copy that is left behind without its guardrails can do no harm.
    await decideAt(ctx, accountId, "deleteKey", minted.hash, actor).catch(() => null);
    throw error;
  }
  return { key, state };
}
