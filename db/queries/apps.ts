import { and, desc, eq, inArray, sql } from "drizzle-orm";
import type { Actor, Entry } from "../../core/account/journal.ts";
import { startOfDay } from "../../core/activity/days.ts";
import { type App, appIdOf, MAX_APPS } from "../../core/apps/app.ts";
import { DAY_MS } from "../../core/time.ts";
import { rowsOf } from "../bulk.ts";
import type { Database } from "../client.ts";
import { apps } from "../schema/apps.ts";
import { appendAudit } from "./audit.ts";

export type AppRow = typeof apps.$inferSelect;
export type NamedApp = App & { id: string };

/** Notes the apps of a shipment's calls. The account's row is locked by then, so the count cannot be raced. */
export function shipApps(db: Database, accountId: string, entries: Entry[]) {
  const seen = new Map<string, AppRow>();
  for (const { at, change } of entries) {
    const app = "generation" in change && change.generation?.app;
    if (!app) continue;
    const row = { accountId, id: appIdOf(app), ...app, listed: false, lastDayEnd: startOfDay(at) + DAY_MS };
    seen.set(row.id, row);
  }
  if (seen.size === 0) return [];
  const known = sql`select id from apps where account_id = ${accountId}`;
  const fitting = sql`
    with seen as (${rowsOf(apps, [...seen.values()])})
    select * from seen where id in (${known})
    union all
    (select * from seen where id not in (${known})
     limit greatest(${MAX_APPS} - (select count(*) from (${known}) as known), 0))`;
  return [
    db
      .insert(apps)
      .select(fitting)
      .onConflictDoUpdate({
        target: [apps.accountId, apps.id],
        set: { lastDayEnd: sql`excluded.last_day_end` },
        setWhere: sql`${apps.lastDayEnd} < excluded.last_day_end`,
      }),
  ];
}

/** By id. An app that was deleted, or came after the account's limit, has no name. */
export async function nameApps(db: Database, accountId: string, ids: (string | null)[]) {
  const wanted = [...new Set(ids.flatMap((id) => id ?? []))];
  if (wanted.length === 0) return new Map<string, NamedApp>();
  const rows = await db
    .select({ id: apps.id, site: apps.site, title: apps.title })
    .from(apps)
    .where(and(eq(apps.accountId, accountId), inArray(apps.id, wanted)));
  return new Map(rows.map((row) => [row.id, row]));
}

export function listApps(db: Database, accountId: string): Promise<AppRow[]> {
  return db.select().from(apps).where(eq(apps.accountId, accountId)).orderBy(desc(apps.lastDayEnd), apps.id);
}

const isApp = (accountId: string, id: string) => and(eq(apps.accountId, accountId), eq(apps.id, id));

/** It is audited, since it makes something of the account's public. */
export async function setListed(db: Database, accountId: string, id: string, listed: boolean, actor: Actor) {
  const event = { at: Date.now(), actor, action: "app.edited", subject: id, details: { listed } } as const;
  const [rows] = await db.batch([
    db.update(apps).set({ listed }).where(isApp(accountId, id)).returning(),
    appendAudit(db, accountId, [event], sql`exists (select from ${apps} where ${isApp(accountId, id)})`),
  ]);
  return rows.at(0);
}

export async function deleteApp(db: Database, accountId: string, id: string) {
  return (await db.delete(apps).where(isApp(accountId, id)).returning()).at(0);
}
