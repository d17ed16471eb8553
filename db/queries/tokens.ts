import { and, eq, gte, inArray, notInArray, sql } from "drizzle-orm";
import type { TokenRecords } from "../../core/tokens/books.ts";
import { POOLS } from "../../core/tokens/spend.ts";
import type { Database } from "../client.ts";
import { accounts } from "../schema/accounts.ts";
import { generations } from "../schema/calls.ts";
import { tokenKeys, tokenSales, tokenSpends, tokenVoids } from "../schema/tokens.ts";
import type { Statement } from "./tlog.ts";

export type TokenKeysRow = typeof tokenKeys.$inferSelect;
export type TokenVoidRow = typeof tokenVoids.$inferSelect;

/** The void ones come oldest first. */
export async function readTokenKeys(db: Database, fromEpoch: number, except: number[]) {
  const [live, voids] = await db.batch([
    db
      .select()
      .from(tokenKeys)
      .where(and(gte(tokenKeys.epoch, fromEpoch), notInArray(tokenKeys.epoch, except))),
    db.select().from(tokenVoids).where(gte(tokenVoids.epoch, fromEpoch)).orderBy(tokenVoids.voidedAt),
  ]);
  return { live, voids };
}

export async function hasTokenKeys(db: Database): Promise<boolean> {
  return (await db.$count(tokenKeys)) > 0;
}

/** The pools come with the first keys, so a gateway that never uses tokens has none. */
export function insertTokenKeys(db: Database, row: TokenKeysRow, now: number): Statement[] {
  const pools = POOLS.map((id) => ({ id, createdAt: now }));
  return [db.insert(tokenKeys).values(row), db.insert(accounts).values(pools).onConflictDoNothing()];
}

export function listPools(db: Database): Promise<{ id: string }[]> {
  return db.select({ id: accounts.id }).from(accounts).where(inArray(accounts.id, POOLS));
}

export async function findPaidFor(db: Database, accountId: string, digests: string[]): Promise<Set<string>> {
  const rows = await db
    .select({ digest: tokenSales.digest })
    .from(tokenSales)
    .where(and(eq(tokenSales.accountId, accountId), inArray(tokenSales.digest, digests)));
  return new Set(rows.map(({ digest }) => digest));
}

export async function findCommitted(db: Database, spendIds: string[]): Promise<Set<string>> {
  const rows = await db
    .select({ id: tokenSpends.id })
    .from(tokenSpends)
    .where(inArray(tokenSpends.id, spendIds));
  return new Set(rows.map(({ id }) => id));
}

export async function findSpend(db: Database, setId: string) {
  const [row] = await db
    .select({ change: tokenSpends.signatures, receipt: generations.receipt })
    .from(tokenSpends)
    .leftJoin(generations, eq(generations.id, tokenSpends.id))
    .where(eq(tokenSpends.setId, setId));
  return row ?? null;
}

type RecordsRow = Record<"bought" | "spent" | "rounded", string> & {
  epochs: { epoch: number; issued: string; redeemed: string; voided: string }[] | null;
};

/** One statement, so one snapshot. */
export async function readTokenRecords(db: Database): Promise<TokenRecords> {
  const { rows } = await db.execute<RecordsRow>(sql`
    select (select coalesce(-sum(amount_pico), 0) from ledger where kind = 'purchase') as bought,
           (select coalesce(-sum(amount_pico), 0) from ledger where account_id in ${POOLS} and kind = 'charge') as spent,
           (select coalesce(sum(rounded_pico), 0) from token_flows) as rounded,
           (select json_agg(flow order by epoch) from (
              select epoch, sum(issued_pico)::text as issued, sum(redeemed_pico)::text as redeemed,
                (select coalesce(sum(voided_pico), 0) from token_voids where epoch = token_flows.epoch)::text as voided
              from token_flows group by epoch) as flow) as epochs`);
  const { bought = "0", spent = "0", rounded = "0", epochs } = rows[0] ?? {};
  return {
    boughtPico: BigInt(bought),
    spentPico: BigInt(spent),
    roundedPico: BigInt(rounded),
    epochs: (epochs ?? []).map(({ epoch, issued, redeemed, voided }) => ({
      epoch,
      issuedPico: BigInt(issued),
      redeemedPico: BigInt(redeemed),
      voidedPico: BigInt(voided),
    })),
  };
}
