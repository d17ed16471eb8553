import { successorStart } from "../../core/keyring/rotation.ts";
import { addSuccessor, readKeyring } from "../../db/queries/keyring.ts";
import type { Context } from "../context.ts";
import { appendToLog } from "../tlog/append.ts";
import { keyring, newSigningKey } from "./keyring.ts";
import { keyEntry, logReceiptKeys } from "./log-keys.ts";

/**
 * Makes the next receipt key, if one is due. It commits with its entry in the log and with the end of
 * the key before it. So no isolate can see it unlogged, and no key retires without a successor.
 */
export async function rotateKey(ctx: Context): Promise<number> {
  // A new deployment gets its first key here, unless a request came sooner.
  await keyring.get(ctx);
  await logReceiptKeys(ctx);
  const added = await appendToLog(ctx, async () => {
    const newest = (await readKeyring(ctx.db)).signing.at(-1);
    const signsFrom = newest && successorStart(newest, Date.now());
    if (!newest || !signsFrom) return { entries: [] };
    const next = await newSigningKey(ctx, newest.serial + 1, signsFrom);
    const event = {
      at: next.createdAt,
      actor: "job:key-rotation",
      action: "receipt_key.rotated",
      subject: next.kid,
      details: { replaces: newest.kid, signs_from: signsFrom },
    } as const;
    return { entries: [keyEntry(next)], also: addSuccessor(ctx.db, next, event) };
  });
  await keyring.reload(ctx);
  return added.length;
}
