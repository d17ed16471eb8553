import { eq, type SQL, sql } from "drizzle-orm";
import type { BatchItem } from "drizzle-orm/batch";
import { type AuditEvent, OPERATOR_CHAIN } from "../../core/audit/events.ts";
import { noticeOfAudit } from "../../core/notices/audit.ts";
import { type Draft, draft } from "../../core/notices/notice.ts";
import { CHANNELS } from "../../core/notices/preferences.ts";
import { kindOf, type NoticeType } from "../../core/notices/types.ts";
import { isoTime } from "../../core/time.ts";
import type { Database } from "../client.ts";
import { noticePreferences, noticeSpool } from "../schema/notices.ts";

// Each function here gives statements for the batch that writes a notice's cause, so that the two commit together.

/** What the SQL function `notice_raise` must know of a type. */
export function routingOf(type: NoticeType) {
  const { isOptIn, isInboxOnly } = kindOf(type);
  return { type, by_default: !isOptIn, outward: !isInboxOnly };
}

/** A draft as `notice_raise` takes it, but for its `account_id`. */
export function rowOfDraft({ type, cause, at, data, teamId }: Draft) {
  return { ...routingOf(type), cause, at: isoTime(at), data, team_id: teamId };
}

function raising(accountId: string, drafts: Draft[]): SQL {
  const rows = drafts.map((one) => ({ ...rowOfDraft(one), account_id: accountId }));
  return sql`notice_raise(${JSON.stringify(rows)}::jsonb)`;
}

export function raiseNotices(
  db: Database,
  accountId: string,
  drafts: Draft[],
  onlyIf: SQL = sql`true`,
): BatchItem<"pg">[] {
  return drafts.length > 0 ? [db.execute(sql`select ${raising(accountId, drafts)} where ${onlyIf}`)] : [];
}

/** Calls for the statement that appends these events to an audit chain. */
export function noticesOfAudit(chain: string, events: AuditEvent[]): SQL[] {
  const drafts = chain === OPERATOR_CHAIN ? [] : events.flatMap((event) => noticeOfAudit(event) ?? []);
  return drafts.length > 0 ? [raising(chain, drafts)] : [];
}

/** A condition on `notice_preferences`. */
export function hasOptedIn(type: NoticeType): SQL {
  const asks = CHANNELS.map((channel) => JSON.stringify({ [`${type}.${channel}`]: true }));
  const anywhere = asks.map((ask) => sql`${noticePreferences.choices} @> ${ask}::jsonb`);
  return sql`(${sql.join(anywhere, sql` or `)})`;
}

interface IncidentUpdate {
  incidentId: string;
  updateNumber: number;
  status: string;
  impact: string;
  at: number;
}

/** Tells every account that has opted in. An update that is raised twice is told once. */
export function raiseIncident(db: Database, update: IncidentUpdate): BatchItem<"pg">[] {
  const { incidentId, updateNumber, status, impact, at } = update;
  const data = { incident_id: incidentId, update_number: updateNumber, status, impact };
  const row = JSON.stringify(rowOfDraft(draft("incident", { cause: [incidentId, updateNumber], at }, data)));
  return [
    db.execute(sql`
      select notice_raise(jsonb_agg(${row}::jsonb || jsonb_build_object('account_id', account_id)))
      from ${noticePreferences} where ${hasOptedIn("incident")}`),
  ];
}

export async function spooledIds(db: Database, limit: number): Promise<number[]> {
  const rows = await db.select({ id: noticeSpool.id }).from(noticeSpool).orderBy(noticeSpool.id).limit(limit);
  return rows.map(({ id }) => id);
}

/** Throws, and leaves them spooled, if the fault is still there. */
export async function writeSpooled(db: Database, id: number): Promise<void> {
  await db.execute(sql`
    with taken as (delete from ${noticeSpool} where ${eq(noticeSpool.id, id)} returning drafts)
    select notice_write(drafts) from taken`);
}
