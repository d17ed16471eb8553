import type { Context } from "../context.ts";
import { logReceiptKeys } from "../keyring/log-keys.ts";
import { describeError, log } from "../log.ts";
import { logAuditHeads } from "./audit-heads.ts";
import { logInventory } from "./inventory.ts";
import { logPriceLists } from "./prices.ts";

const SOURCES = {
  receipt_key: logReceiptKeys,
  prices: logPriceLists,
  inventory: logInventory,
  audit_heads: logAuditHeads,
};

/**
 * Enters in the log whatever has changed, besides receipts, and counts the entries by kind. One kind's
 * failure stops neither the others nor the anchors and witnesses that come after them.
 */
export async function publishChanges(ctx: Context) {
  const counts: Record<string, number> = {};
  let failure: string | undefined;
  for (const [kind, enter] of Object.entries(SOURCES)) {
    counts[kind] = await enter(ctx).catch((error) => {
      const described = describeError(error);
      log("job_failed", { job: `tlog:${kind}`, ...described });
      failure ??= `${kind}:${described.error}`;
      return 0;
    });
  }
  return { counts, failure };
}
