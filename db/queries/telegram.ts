import { and, eq, getTableColumns, gt, lt, type SQL, sql } from "drizzle-orm";
import type { AuditEvent } from "../../core/audit/events.ts";
import { MAX_LINKS } from "../../core/telegram/limits.ts";
import { rowsOf } from "../bulk.ts";
import type { Database } from "../client.ts";
import { noticeDestinations } from "../schema/notices.ts";
import { telegramApprovals, telegramChats, telegramCodes, telegramLinks } from "../schema/telegram.ts";
import { appendAudit } from "./audit.ts";
import { type Destination, isOnChannel } from "./destinations.ts";
import { lockAccount } from "./notice-preferences.ts";

type LinkRow = typeof telegramLinks.$inferSelect;
export type Link = LinkRow & Pick<Destination, "accountId" | "enabled" | "createdAt">;
type ChatRow = typeof telegramChats.$inferSelect;

/** It takes the place of its maker's last one. */
export async function saveCode(db: Database, code: typeof telegramCodes.$inferInsert): Promise<void> {
  await db.insert(telegramCodes).values(code).onConflictDoUpdate({ target: telegramCodes.actor, set: code });
}

/** Of all who bring a code, only one gets it. */
export async function takeCode(db: Database, codeHash: string, madeAfter: number) {
  const isGood = and(eq(telegramCodes.codeHash, codeHash), gt(telegramCodes.createdAt, madeAfter));
  const [code] = await db.delete(telegramCodes).where(isGood).returning();
  return code ?? null;
}

function selectLinks(db: Database, where: SQL): Promise<Link[]> {
  const { accountId, enabled, createdAt } = noticeDestinations;
  return db
    .select({ ...getTableColumns(telegramLinks), accountId, enabled, createdAt })
    .from(telegramLinks)
    .innerJoin(noticeDestinations, eq(noticeDestinations.id, telegramLinks.id))
    .where(where)
    .orderBy(telegramLinks.id);
}

export async function findLink(db: Database, by: "id" | "person", value: string): Promise<Link | null> {
  return (await selectLinks(db, eq(telegramLinks[by], value)))[0] ?? null;
}

/** Oldest first. */
export function listLinks(db: Database, accountId: string): Promise<Link[]> {
  return selectLinks(db, eq(noticeDestinations.accountId, accountId));
}

const destinationExists = (id: string) => sql`exists (select from ${noticeDestinations} where id = ${id})`;

/** False, with nothing written, if the account has all that it may. */
export async function insertLink(db: Database, link: LinkRow, destination: Destination, event: AuditEvent) {
  const { accountId } = destination;
  const hasRoom = lt(db.$count(noticeDestinations, isOnChannel(accountId, "telegram")), MAX_LINKS);
  const [, , , inserted] = await db.batch([
    lockAccount(db, accountId),
    // This goes before the insert, so that a link's first notice is not of its own making.
    appendAudit(db, accountId, [event], hasRoom),
    db.insert(noticeDestinations).select(sql`${rowsOf(noticeDestinations, [destination])} where ${hasRoom}`),
    db
      .insert(telegramLinks)
      .select(sql`${rowsOf(telegramLinks, [link])} where ${destinationExists(link.id)}`)
      .returning({ id: telegramLinks.id }),
  ]);
  return inserted.length > 0;
}

export async function enableLink(db: Database, id: string): Promise<void> {
  await db.update(noticeDestinations).set({ enabled: true }).where(eq(noticeDestinations.id, id));
}

export async function noteApprovalMessage(db: Database, row: typeof telegramApprovals.$inferInsert) {
  await db.insert(telegramApprovals).values(row).onConflictDoNothing();
}

export async function approvalMessages(db: Database, linkId: string, approvalId: string): Promise<number[]> {
  const isOfIt = and(eq(telegramApprovals.linkId, linkId), eq(telegramApprovals.approvalId, approvalId));
  return (await db.select().from(telegramApprovals).where(isOfIt)).map(({ messageId }) => messageId);
}

/** A chat keeps its model when it changes its key. */
export async function saveChatKey(
  db: Database,
  chat: Omit<ChatRow, "model">,
  accountId: string,
  event: AuditEvent,
): Promise<ChatRow | undefined> {
  const [, , [saved]] = await db.batch([
    lockAccount(db, accountId),
    appendAudit(db, accountId, [event]),
    db
      .insert(telegramChats)
      .values(chat)
      .onConflictDoUpdate({ target: telegramChats.person, set: chat })
      .returning(),
  ]);
  return saved;
}

/** Gives the chat as it is after the change, or null if it has no key. */
export async function updateChat(db: Database, person: string, fields: Partial<ChatRow>) {
  const [chat] = await db
    .update(telegramChats)
    .set(fields)
    .where(eq(telegramChats.person, person))
    .returning();
  return chat ?? null;
}

export async function deleteChat(db: Database, person: string): Promise<boolean> {
  return (await db.delete(telegramChats).where(eq(telegramChats.person, person))).rowCount > 0;
}
