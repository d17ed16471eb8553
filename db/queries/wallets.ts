import { and, eq, ne, sql } from "drizzle-orm";
import type { AuditEvent } from "../../core/audit/events.ts";
import type { Hex } from "../../core/chain/values.ts";
import { type Database, unlessTaken } from "../client.ts";
import { wallets } from "../schema/wallets.ts";
import { openingOf } from "./accounts.ts";
import { appendAudit } from "./audit.ts";

export type WalletRow = typeof wallets.$inferSelect;

export async function findWallet(db: Database, wallet: Hex): Promise<WalletRow | null> {
  const [row] = await db.select().from(wallets).where(eq(wallets.wallet, wallet));
  return row ?? null;
}

export function listWallets(db: Database, accountId: string): Promise<WalletRow[]> {
  return db.select().from(wallets).where(eq(wallets.accountId, accountId)).orderBy(wallets.createdAt);
}

/** False if the wallet has just been given to an account, this one or another. */
export function insertWalletAccount(db: Database, row: WalletRow): Promise<boolean> {
  const opening = openingOf(db, row.accountId, null, row.wallet, row.createdAt);
  return unlessTaken(db.batch([db.insert(wallets).values(row), ...opening]));
}

/** False if the wallet has an account, or the team has a wallet. */
export function insertLink(db: Database, row: WalletRow, event: AuditEvent): Promise<boolean> {
  return unlessTaken(db.batch([db.insert(wallets).values(row), appendAudit(db, row.accountId, [event])]));
}

export async function deleteLink(
  db: Database,
  { wallet, accountId }: WalletRow,
  event: AuditEvent,
): Promise<void> {
  const isIt = and(eq(wallets.wallet, wallet), eq(wallets.accountId, accountId), ne(wallets.role, "owner"));
  await db.batch([
    appendAudit(db, accountId, [event], sql`exists (select from ${wallets} where ${isIt} for update)`),
    db.delete(wallets).where(isIt),
  ]);
}
