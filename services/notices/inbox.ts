import { type KeySettings, lineOf, personOf } from "../../core/keys/settings.ts";
import type { Draft } from "../../core/notices/notice.ts";
import { kindOf } from "../../core/notices/types.ts";
import { type InboxPage, namesOf, type Reader, readInbox } from "../../db/queries/inbox.ts";
import { shipJournal } from "../accounts/client.ts";
import type { Context } from "../context.ts";

/** A member, or a wallet, has the same marks in every browser. */
export function readerOf(accountId: string, key: KeySettings): Reader {
  return { accountId, teamId: key.teamId, id: personOf(key) ?? lineOf(key) };
}

/** Names are looked up as notices are read, since no notice holds one. */
export async function inWords<Row extends Pick<Draft, "type" | "data">>(
  ctx: Context,
  reader: Reader,
  rows: Row[],
) {
  const values = rows.flatMap(({ data }) => Object.values(data).filter((value) => typeof value === "string"));
  const names = await namesOf(ctx.db, reader, [...new Set(values)]);
  const nameOf = (id: string) =>
    names.has(id) ? `“${names.get(id)}”` : id.replace(/^([0-9a-f]{8})[0-9a-f]{56}$/, "$1…");
  return rows.map((row) => {
    const { title, say } = kindOf(row.type);
    return { ...row, title, summary: say(row.data, nameOf) };
  });
}

export async function openInbox(ctx: Context, reader: Reader, page: InboxPage) {
  await shipJournal(ctx, reader.accountId);
  const { rows, unread } = await readInbox(ctx.db, reader, page);
  return { items: await inWords(ctx, reader, rows), unread };
}
