import { kidHash } from "../../core/proofs/examiner.ts";
import { unixSeconds } from "../../core/time.ts";
import type { NewEntry } from "../../core/tlog/entries.ts";
import { readKeyring, type SigningKeyRow } from "../../db/queries/keyring.ts";
import { findEntries } from "../../db/queries/tlog.ts";
import type { Context } from "../context.ts";
import { appendToLog } from "../tlog/append.ts";

export function keyEntry({ kid, publicKey, signsFrom }: SigningKeyRow): NewEntry {
  return { kind: "receipt_key", sha256: kidHash(kid), kid, x: publicKey, signs_from: unixSeconds(signsFrom) };
}

/** Enters the first receipt key, if the log lacks it. Every later one is entered as it is made. */
export async function logReceiptKeys(ctx: Context): Promise<number> {
  const added = await appendToLog(ctx, async () => {
    const [first] = (await readKeyring(ctx.db)).signing;
    const isMissing = first && (await findEntries(ctx.db, [kidHash(first.kid)])).length === 0;
    return { entries: isMissing ? [keyEntry(first)] : [] };
  });
  return added.length;
}
