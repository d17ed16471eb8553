import { kidHash } from "../../core/proofs/examiner.ts";
import { readKeyring } from "../../db/queries/keyring.ts";
import { findEntries } from "../../db/queries/tlog.ts";
import type { Context } from "../context.ts";
import { appendToLog } from "../tlog/append.ts";

/** Enters each receipt key that the log lacks. */
export async function logReceiptKeys(ctx: Context): Promise<number> {
  const added = await appendToLog(ctx, async () => {
    const { signing } = await readKeyring(ctx.db);
    const all = signing.map(
      ({ kid, publicKey: x }) => ({ kind: "receipt_key", sha256: kidHash(kid), kid, x }) as const,
    );
    const logged = new Set(
      (
        await findEntries(
          ctx.db,
          all.map(({ sha256 }) => sha256),
        )
      ).map(({ sha256 }) => sha256),
    );
    return { entries: all.filter(({ sha256 }) => !logged.has(sha256)) };
  });
  return added.length;
}
