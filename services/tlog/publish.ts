import { logPriceLists } from "../catalogue/price-list.ts";
import type { Context } from "../context.ts";
import { logReceiptKeys } from "../keyring/log-keys.ts";
import { logAuditHeads } from "./audit-heads.ts";
import { logInventory } from "./inventory.ts";

/** Enters in the log whatever has changed, besides receipts. Gives the entries added, by kind. */
export async function publishChanges(ctx: Context): Promise<Record<string, number>> {
  return {
    receipt_key: await logReceiptKeys(ctx),
    prices: await logPriceLists(ctx),
    inventory: await logInventory(ctx),
    audit_heads: await logAuditHeads(ctx),
  };
}
