import { and, eq, inArray, type SQL, sql } from "drizzle-orm";
import type { AuditEvent } from "../../core/audit/events.ts";
import type { Choices, Preferences } from "../../core/notices/preferences.ts";
import type { Database } from "../client.ts";
import { accounts } from "../schema/accounts.ts";
import { noticeDeliveries, noticeDestinations, noticePreferences } from "../schema/notices.ts";
import { appendAudit } from "./audit.ts";

/** A shipment locks the account and then its audit chain, so whoever needs both must take them in that order. */
export function lockAccount(db: Database, accountId: string) {
  return db.select({ id: accounts.id }).from(accounts).where(eq(accounts.id, accountId)).for("no key update");
}

export async function readPreferences(db: Database, accountId: string): Promise<Preferences> {
  const [row] = await db.select().from(noticePreferences).where(eq(noticePreferences.accountId, accountId));
  return row ?? { choices: {}, quietHours: null };
}

/** Leaves the account's other choices as they are. */
export function addChoices(db: Database, accountId: string, choices: Choices, onlyIf: SQL = sql`true`) {
  return db.execute(sql`
    insert into notice_preferences (account_id, choices) select ${accountId}, ${JSON.stringify(choices)}::jsonb where ${onlyIf}
    on conflict (account_id) do update set choices = notice_preferences.choices || excluded.choices`);
}

export async function writePreferences(
  db: Database,
  accountId: string,
  { choices = {}, quietHours }: Partial<Preferences>,
  event: AuditEvent,
): Promise<void> {
  const ownDestinations = db
    .select({ id: noticeDestinations.id })
    .from(noticeDestinations)
    .where(eq(noticeDestinations.accountId, accountId));
  const newHours = () => [
    db.update(noticePreferences).set({ quietHours }).where(eq(noticePreferences.accountId, accountId)),
    // What was held is looked at again, under the new hours.
    db
      .update(noticeDeliveries)
      .set({ status: "pending", dueAt: event.at })
      .where(
        and(eq(noticeDeliveries.status, "held"), inArray(noticeDeliveries.destinationId, ownDestinations)),
      ),
  ];
  await db.batch([
    lockAccount(db, accountId),
    // This goes before the change, so that whoever turns security notices off is the subject of a last one.
    appendAudit(db, accountId, [event]),
    addChoices(db, accountId, choices),
    ...(quietHours === undefined ? [] : newHours()),
  ]);
}
