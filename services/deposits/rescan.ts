import { OPERATOR } from "../../core/account/journal.ts";
import { fail } from "../../core/errors.ts";
import { readCursor, rewindCursor } from "../../db/queries/transfers.ts";
import { openChain } from "../chain/chain.ts";
import type { Context } from "../context.ts";

/** Has the indexer read again from a block, for logs that a node left out. What it has recorded is not credited twice. */
export async function rescanFrom(ctx: Context, first: number): Promise<void> {
  const { node, scope } = await openChain(ctx);
  const [cursor, before] = await Promise.all([readCursor(ctx.db, scope), node.block(first - 1)]);
  if (!cursor || !before || before.number < cursor.startBlock || before.number > cursor.block) {
    const range = cursor ? `from ${cursor.startBlock + 1} to ${cursor.block + 1}` : "one that has been read";
    fail("invalid_request", `from_block: must be ${range}, and known to the node.`, { param: "from_block" });
  }
  const event = { at: Date.now(), actor: OPERATOR, action: "treasury.rescanned", subject: scope } as const;
  await rewindCursor(ctx.db, scope, before, { ...event, details: { from_block: first } });
}
