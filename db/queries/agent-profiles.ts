import { and, eq, exists, gt, isNull, or, sql } from "drizzle-orm";
import type { AuditEvent } from "../../core/audit/events.ts";
import type { Database } from "../client.ts";
import { profiles, trackRecords } from "../schema/agent-record.ts";
import { agents } from "../schema/agents.ts";
import { apiKeys } from "../schema/keys.ts";
import { appendAudit } from "./audit.ts";
import { lockAccount } from "./notice-preferences.ts";

export type ProfileRow = typeof profiles.$inferSelect;

// A shipment reaches the same rows in another order, so each write takes its turn at the account's lock.

/** A profile that is already published keeps its slug. */
export async function saveProfile(db: Database, accountId: string, row: ProfileRow, event: AuditEvent) {
  const { line: _line, slug: _slug, ...set } = row;
  const [, [saved]] = await db.batch([
    lockAccount(db, accountId),
    db.insert(profiles).values(row).onConflictDoUpdate({ target: profiles.line, set }).returning(),
    appendAudit(db, accountId, [event]),
  ]);
  return saved ?? row;
}

export async function deleteProfile(db: Database, accountId: string, line: string, event: AuditEvent) {
  const isIt = eq(profiles.line, line);
  const isThere = exists(db.select().from(profiles).where(isIt));
  await db.batch([
    lockAccount(db, accountId),
    appendAudit(db, accountId, [event], isThere),
    db.delete(profiles).where(isIt),
  ]);
}

export async function findProfile(db: Database, line: string): Promise<ProfileRow | null> {
  const [row] = await db.select().from(profiles).where(eq(profiles.line, line));
  return row ?? null;
}

/** Null too while the agent's newest key is disabled or has expired. */
export async function findPublicProfile(db: Database, slug: string, now: number) {
  const isWorking = and(
    or(eq(apiKeys.hash, profiles.line), eq(apiKeys.line, profiles.line)),
    ...[apiKeys.parent, apiKeys.replacedBy, apiKeys.deletedAt].map((column) => isNull(column)),
    eq(apiKeys.disabled, false),
    or(isNull(apiKeys.expiresAt), gt(apiKeys.expiresAt, now)),
  );
  const { card, certificate } = profiles;
  const [row] = await db
    .select({ card, certificate, trackRecord: trackRecords.signed, rulebook: agents.rulebook })
    .from(profiles)
    .innerJoin(agents, eq(agents.line, profiles.line))
    .leftJoin(trackRecords, eq(trackRecords.id, profiles.trackRecordId))
    .where(and(eq(profiles.slug, slug), exists(db.select({ one: sql`1` }).from(apiKeys).where(isWorking))));
  return row ?? null;
}
