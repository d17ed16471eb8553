import { eq } from "drizzle-orm";
import type { Hex } from "../../core/chain/values.ts";
import type { Database } from "../client.ts";
import { sanctionedWallets, sanctionsLists } from "../schema/sanctions.ts";

export type Screening = "clear" | "sanctioned" | "no_sanctions_list";

export async function lookUpWallet(db: Database, wallet: Hex): Promise<Screening> {
  const [list] = await db
    .select({ listed: sanctionedWallets.wallet })
    .from(sanctionsLists)
    .leftJoin(sanctionedWallets, eq(sanctionedWallets.wallet, wallet));
  if (!list) return "no_sanctions_list";
  return list.listed ? "sanctioned" : "clear";
}
