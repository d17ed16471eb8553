import { HEADS_AN_ENTRY, headsEntry } from "../../core/audit/heads.ts";
import { markHeadsLogged, unloggedHeads } from "../../db/queries/audit.ts";
import { randomHex } from "../bytes.ts";
import type { Context } from "../context.ts";
import { appendToLog } from "./append.ts";

const ENTRIES_A_RUN = 25;

/** Enters the head of each chain that has moved. */
export async function logAuditHeads(ctx: Context): Promise<number> {
  const added = await appendToLog(ctx, async () => {
    const heads = await unloggedHeads(ctx.db, ENTRIES_A_RUN * HEADS_AN_ENTRY);
    const entries = Array.from({ length: Math.ceil(heads.length / HEADS_AN_ENTRY) }, (_, page) =>
      headsEntry(randomHex(16), heads.slice(page * HEADS_AN_ENTRY, (page + 1) * HEADS_AN_ENTRY)),
    );
    return { entries, also: [markHeadsLogged(ctx.db, heads)] };
  });
  return added.length;
}
