import { and, eq, notExists, or } from "drizzle-orm";
import { type AuditEvent, OPERATOR_CHAIN } from "../../core/audit/events.ts";
import type { Database } from "../client.ts";
import { courierBindings, courierConnections, courierThreads } from "../schema/courier.ts";
import { appendAudit } from "./audit.ts";

type ConnectionRow = typeof courierConnections.$inferSelect;
type BindingRow = typeof courierBindings.$inferSelect;
type Channel = Pick<BindingRow, "connection" | "channel">;

export async function readSetup(db: Database) {
  const [connections, bindings] = await db.batch([
    db.select().from(courierConnections).orderBy(courierConnections.id),
    db.select().from(courierBindings).orderBy(courierBindings.id),
  ]);
  return { connections, bindings };
}

export async function saveConnection(db: Database, row: ConnectionRow, event: AuditEvent): Promise<void> {
  await db.batch([
    db.insert(courierConnections).values(row).onConflictDoUpdate({ target: courierConnections.id, set: row }),
    appendAudit(db, OPERATOR_CHAIN, [event]),
  ]);
}

/** Does nothing if the connection has been saved since, perhaps with another bot's token. */
export async function noteBot(
  db: Database,
  row: Pick<ConnectionRow, "id" | "updatedAt" | "botUserId" | "botId">,
) {
  const { id, updatedAt, ...bot } = row;
  const isSame = and(eq(courierConnections.id, id), eq(courierConnections.updatedAt, updatedAt));
  await db.update(courierConnections).set(bot).where(isSame);
}

export async function deleteConnection(db: Database, event: AuditEvent): Promise<void> {
  await db.batch([
    db.delete(courierConnections).where(eq(courierConnections.id, event.subject)),
    appendAudit(db, OPERATOR_CHAIN, [event]),
  ]);
}

/** `moved` are the channels whose threads now have another lifetime or agent. The next sweep wakes them. */
export async function saveBinding(db: Database, row: BindingRow, moved: Channel[], event: AuditEvent) {
  await db.batch([
    db.insert(courierBindings).values(row).onConflictDoUpdate({ target: courierBindings.id, set: row }),
    ...(moved.length > 0 ? [makeDue(db, moved, event.at)] : []),
    appendAudit(db, OPERATOR_CHAIN, [event]),
  ]);
}

export async function deleteBinding(db: Database, was: Channel, event: AuditEvent): Promise<void> {
  await db.batch([
    db.delete(courierBindings).where(eq(courierBindings.id, event.subject)),
    makeDue(db, [was], event.at),
    appendAudit(db, OPERATOR_CHAIN, [event]),
  ]);
}

/** A thread without a binding goes by the longest thread_ttl of any, so those are woken too. */
function makeDue(db: Database, channels: Channel[], now: number) {
  const isIn = ({ connection, channel }: Channel | typeof courierBindings) =>
    and(eq(courierThreads.connection, connection), eq(courierThreads.channel, channel));
  const isUnbound = notExists(
    db.select({ id: courierBindings.id }).from(courierBindings).where(isIn(courierBindings)),
  );
  return db
    .update(courierThreads)
    .set({ dueAt: now })
    .where(or(...channels.map(isIn), isUnbound));
}
