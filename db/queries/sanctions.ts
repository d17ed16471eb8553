import { eq, sql } from "drizzle-orm";
import type { Hex } from "../../core/chain/values.ts";
import type { SdnList } from "../../core/sanctions/sdn.ts";
import { newValues, rowsOf } from "../bulk.ts";
import { type Database, unlessOvertaken } from "../client.ts";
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

export async function readList(db: Database): Promise<typeof sanctionsLists.$inferSelect | null> {
  const [list] = await db.select().from(sanctionsLists);
  return list ?? null;
}

/** False if the list in use was published later. Its row goes first, so that two replacements take turns. */
export function replaceList(db: Database, list: SdnList & { sha256: string }, now: number): Promise<boolean> {
  const ifNotOlder = sql`case when excluded.published_at >= ${sanctionsLists.publishedAt} then excluded.published_at end`;
  const rows = list.wallets.map((wallet) => ({ wallet }));
  return unlessOvertaken(
    db.batch([
      db
        .insert(sanctionsLists)
        .values({ ...list, source: "ofac", wallets: rows.length, refreshedAt: now })
        .onConflictDoUpdate({
          target: sanctionsLists.source,
          set: { ...newValues(sanctionsLists), publishedAt: ifNotOlder },
        }),
      db.delete(sanctionedWallets),
      db.insert(sanctionedWallets).select(rowsOf(sanctionedWallets, rows)),
    ]),
  );
}
