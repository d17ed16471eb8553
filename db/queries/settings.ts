import { and, eq, type SQL, sql } from "drizzle-orm";
import type { BatchItem } from "drizzle-orm/batch";
import type { AuditEvent } from "../../core/audit/events.ts";
import type { Database } from "../client.ts";
import { accounts } from "../schema/accounts.ts";
import { byokKeys } from "../schema/byok.ts";
import { appendAudit } from "./audit.ts";
import type { OwnKeyRow } from "./byok.ts";
import { type StoredShaping, selectShaping } from "./shaping.ts";

export interface StoredSettings extends StoredShaping {
  version: number;
  /** By provider, and then in the order in which they are tried. */
  ownKeys: OwnKeyRow[];
}

/** A statement that changes an account's settings, and does nothing unless `onlyIf` holds. */
export type SettingsWrite = (db: Database, onlyIf: SQL) => BatchItem<"pg">;

export async function readAccountSettings(db: Database, accountId: string): Promise<StoredSettings> {
  // The version is read first, so that a change between the reads makes it stale.
  const [[account], ownKeys, routes, presets, keys] = await db.batch([
    db.select({ version: accounts.settingsVersion }).from(accounts).where(eq(accounts.id, accountId)),
    db
      .select()
      .from(byokKeys)
      .where(eq(byokKeys.accountId, accountId))
      .orderBy(byokKeys.providerId, byokKeys.sortOrder),
    ...selectShaping(db, accountId),
  ]);
  return { version: account?.version ?? 0, ownKeys, routes, presets, keys };
}

/** Commits a change with its audit entry and the next version. False, with nothing written, if `version` is old. */
export async function writeAccountSettings(
  db: Database,
  { accountId, version }: { accountId: string; version: number },
  write: SettingsWrite,
  event: AuditEvent,
): Promise<boolean> {
  const isUnchanged = and(eq(accounts.id, accountId), eq(accounts.settingsVersion, version));
  const isCurrent = sql`exists (select from ${accounts} where ${isUnchanged} for update)`;
  const [, , advanced] = await db.batch([
    write(db, isCurrent),
    appendAudit(db, accountId, [event], isCurrent),
    db
      .update(accounts)
      .set({ settingsVersion: version + 1 })
      .where(isUnchanged)
      .returning({ id: accounts.id }),
  ]);
  return advanced.length > 0;
}
