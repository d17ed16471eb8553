import { and, desc, eq, gte, inArray, or, type SQL, sql } from "drizzle-orm";
import type { BatchItem } from "drizzle-orm/batch";
import { type AuditEvent, OPERATOR_CHAIN } from "../../core/audit/events.ts";
import { groupBy } from "../../core/group.ts";
import { OPEN_STATUSES } from "../../core/status/incidents.ts";
import type { Database } from "../client.ts";
import { incidents, incidentUpdates } from "../schema/incidents.ts";
import { appendAudit } from "./audit.ts";

export type IncidentRow = typeof incidents.$inferSelect;
export type UpdateRow = typeof incidentUpdates.$inferSelect;
export type Incident = IncidentRow & { updates: UpdateRow[] };

/** Newest first, each with its updates, oldest first. */
async function select(db: Database, where: SQL | undefined, limit: number): Promise<Incident[]> {
  const rows = await db
    .select()
    .from(incidents)
    .where(where)
    .orderBy(desc(incidents.startedAt), desc(incidents.id))
    .limit(limit);
  if (rows.length === 0) return [];
  const ids = rows.map(({ id }) => id);
  const updates = await db
    .select()
    .from(incidentUpdates)
    .where(inArray(incidentUpdates.incidentId, ids))
    .orderBy(incidentUpdates.number);
  const byIncident = groupBy(updates, ({ incidentId }) => incidentId);
  return rows.map((row) => ({ ...row, updates: byIncident.get(row.id) ?? [] }));
}

export async function findIncident(db: Database, id: string): Promise<Incident | undefined> {
  return (await select(db, eq(incidents.id, id), 1))[0];
}

/** The cursor is the id of the last on the page before. */
export function listIncidents(db: Database, cursor: string, limit: number): Promise<Incident[]> {
  const older = sql`(${incidents.startedAt}, ${incidents.id}) < (select started_at, id from incidents where id = ${cursor})`;
  return select(db, cursor ? older : undefined, limit);
}

/** Those that are open, and the latest of those that were resolved since a time. */
export async function publicIncidents(db: Database, since: number, limit: number): Promise<Incident[]> {
  const [open, past] = await Promise.all([
    select(db, inArray(incidents.status, OPEN_STATUSES), limit),
    select(db, and(eq(incidents.status, "resolved"), gte(incidents.resolvedAt, since)), limit),
  ]);
  return [...open, ...past];
}

/** Those that the operator still has before them, or has dealt with since a time. */
export function currentIncidents(db: Database, since: number): Promise<IncidentRow[]> {
  const isPending = inArray(incidents.status, ["suggested", ...OPEN_STATUSES]);
  return db
    .select()
    .from(incidents)
    .where(or(isPending, gte(incidents.updatedAt, since)));
}

export async function suggestIncident(db: Database, row: IncidentRow): Promise<boolean> {
  const made = await db.insert(incidents).values(row).onConflictDoNothing().returning({ id: incidents.id });
  return made.length > 0;
}

interface IncidentChange {
  row: IncidentRow;
  update: UpdateRow;
  event: AuditEvent;
  notices: BatchItem<"pg">[];
}

/** One transaction. Of two updates that take one number, the later fails whole. */
export async function saveIncident(
  db: Database,
  { row, update, event, notices }: IncidentChange,
): Promise<void> {
  await db.batch([
    db.insert(incidents).values(row).onConflictDoUpdate({ target: incidents.id, set: row }),
    db.insert(incidentUpdates).values(update),
    appendAudit(db, OPERATOR_CHAIN, [event]),
    ...notices,
  ]);
}

/** False, with nothing written, unless it is still a suggestion. */
export async function dismissIncident(db: Database, event: AuditEvent): Promise<boolean> {
  const isSuggested = and(eq(incidents.id, event.subject), eq(incidents.status, "suggested"));
  const [, dismissed] = await db.batch([
    appendAudit(
      db,
      OPERATOR_CHAIN,
      [event],
      sql`exists (select from ${incidents} where ${isSuggested} for update)`,
    ),
    db
      .update(incidents)
      .set({ status: "dismissed", updatedAt: event.at })
      .where(isSuggested)
      .returning({ id: incidents.id }),
  ]);
  return dismissed.length > 0;
}
