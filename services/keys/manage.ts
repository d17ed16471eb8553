import type { KeyState } from "../../core/account/book.ts";
import type { Actor } from "../../core/account/journal.ts";
import type { KeyOrder } from "../../core/keys/settings.ts";
import { decideAt } from "../accounts/client.ts";
import { extendOwnKeys } from "../byok/own-keys.ts";
import type { Context } from "../context.ts";
import { type KeyHolder, mintKey } from "./api-keys.ts";

export interface IssuedKey {
  /** The secret, which exists only in this reply. */
  key: string;
  state: KeyState;
}

export async function issueKey(
  ctx: Context,
  accountId: string,
  order: KeyOrder,
  actor: Actor,
): Promise<IssuedKey> {
  const { key, ...minted } = await mintKey(ctx, accountId);
  const state = await decideAt(ctx, accountId, "createKey", { ...order, ...minted }, actor);
  return { key, state };
}

/** A key that the caller may read. Another team's is not found. */
export function visibleKey(ctx: Context, { accountId, keyHash }: KeyHolder, hash: string): Promise<KeyState> {
  return decideAt(ctx, accountId, "readKey", hash, keyHash);
}

/** A key whose settings the caller may change. */
export function managedKey(ctx: Context, { accountId, keyHash }: KeyHolder, hash: string): Promise<KeyState> {
  return decideAt(ctx, accountId, "reachKey", hash, keyHash);
}

export async function replaceKey(
  ctx: Context,
  caller: KeyHolder,
  hash: string,
  graceMs: number,
): Promise<IssuedKey> {
  const { accountId, keyHash: actor } = caller;
  const { key, ...successor } = await mintKey(ctx, accountId);
  const rotation = { hash, successor, graceMs };
  await decideAt(ctx, accountId, "checkRotation", rotation, actor);
  // This goes first, since nothing may fail between the start of the grace and the reply with the new secret.
  await extendOwnKeys(ctx, caller, hash, successor.hash);
  const state = await decideAt(ctx, accountId, "rotateKey", rotation, actor);
  return { key, state };
}
