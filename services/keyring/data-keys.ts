import { type DataKeyRow, findDataKey } from "../../db/queries/data-keys.ts";
import { randomHex } from "../bytes.ts";
import type { Context } from "../context.ts";
import { seal, unseal } from "./envelope.ts";
import { Sealer } from "./sealer.ts";

const KEY_BYTES = 32;

/** A new key for content that we must open later. Nothing may be sealed for keeps until its row is inserted. */
export function newDataKey(
  { config }: Context,
  id: string,
  expiresAt: number | null,
): { row: DataKeyRow; sealer: Sealer } {
  const key = randomHex(KEY_BYTES);
  const sealedKey = seal(config, { kind: "data_key", id }, key);
  return { row: { id, sealedKey, createdAt: Date.now(), expiresAt }, sealer: new Sealer(key, id) };
}

export function sealerOf({ config }: Context, { id, sealedKey }: DataKeyRow): Sealer {
  return new Sealer(unseal(config, { kind: "data_key", id }, sealedKey), id);
}

/** Null once the key has expired or been deleted. */
export async function openDataKey(ctx: Context, id: string): Promise<Sealer | null> {
  const row = await findDataKey(ctx.db, id, Date.now());
  return row && sealerOf(ctx, row);
}
