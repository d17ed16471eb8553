import { and, desc, eq, inArray, type SQL, sql } from "drizzle-orm";
import type { NoticeType } from "../../core/notices/types.ts";
import type { Database } from "../client.ts";
import { notices } from "../schema/notices.ts";

/** Counting is itself bounded. */
export const MAX_COUNTED_UNREAD = 1000;

export interface Reader {
  accountId: string;
  /** Null for one who reads the whole account's. */
  teamId: string | null;
  /** A member, or a key through its rotations. Each has its own marks. */
  id: string;
}

function isShown({ accountId, teamId }: Reader): SQL | undefined {
  const ofTeam = teamId === null ? undefined : eq(notices.teamId, teamId);
  return and(eq(notices.accountId, accountId), sql`${notices.inInbox}`, ofTeam);
}

const isUnread = ({ id }: Reader) => sql<boolean>`not (${notices.readBy} ? ${id})`;

export function placeOf(accountId: string, noticeId: string): SQL {
  return sql`(select place from notices as mark where mark.id = ${noticeId} and mark.account_id = ${accountId})`;
}

export interface InboxPage {
  cursor: string;
  limit: number;
  type?: NoticeType;
  onlyUnread: boolean;
}

/** Newest first. */
export async function readInbox(
  db: Database,
  reader: Reader,
  { cursor, limit, type, onlyUnread }: InboxPage,
) {
  const unread = db
    .select({ id: notices.id })
    .from(notices)
    .where(and(isShown(reader), isUnread(reader)))
    .limit(MAX_COUNTED_UNREAD);
  const [rows, counted] = await db.batch([
    db
      .select({
        id: notices.id,
        at: notices.at,
        data: notices.data,
        type: sql<NoticeType>`${notices.type}`,
        isUnread: isUnread(reader),
      })
      .from(notices)
      .where(
        and(
          isShown(reader),
          cursor ? sql`${notices.place} < ${placeOf(reader.accountId, cursor)}` : undefined,
          type && eq(notices.type, type),
          onlyUnread ? isUnread(reader) : undefined,
        ),
      )
      .orderBy(desc(notices.place))
      .limit(limit),
    db.execute<{ count: string }>(sql`select count(*) from (${unread}) as unread`),
  ]);
  return { rows, unread: Number(counted.rows[0]?.count) };
}

/** With neither `ids` nor `through`, it marks all. Gives how many were unread. */
export async function markRead(db: Database, reader: Reader, which: { ids?: string[]; through?: string }) {
  const { rowCount } = await db
    .update(notices)
    .set({ readBy: sql`${notices.readBy} || to_jsonb(${reader.id}::text)` })
    .where(
      and(
        isShown(reader),
        isUnread(reader),
        which.ids && inArray(notices.id, which.ids),
        which.through ? sql`${notices.place} <= ${placeOf(reader.accountId, which.through)}` : undefined,
      ),
    );
  return rowCount;
}

/** What the account calls those of these ids that have a name, and that the reader may know of. */
export async function namesOf(db: Database, { accountId, teamId }: Reader, ids: string[]) {
  const { rows } = await db.execute<{ id: string; name: string }>(sql`
    select id, name from (
      select hash as id, name, account_id, team_id from api_keys
      union all select id, name, account_id, id from teams
      union all select id, name, account_id, team_id from team_members
      union all select id, name, account_id, team_id from team_invites
      union all select id, name, account_id, null from schedules
      union all select id, name, account_id, null from notice_destinations
    ) as named
    where id = any(array(select jsonb_array_elements_text(${JSON.stringify(ids)}::jsonb)))
      and account_id = ${accountId} and name is not null and ${teamId === null ? sql`true` : sql`team_id = ${teamId}`}`);
  return new Map(rows.map(({ id, name }) => [id, name]));
}
