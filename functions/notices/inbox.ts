import * as z from "zod";
import { kindOf, NOTICE_TYPES } from "../../core/notices/types.ts";
import { isoTime } from "../../core/time.ts";
import { MAX_COUNTED_UNREAD, markRead } from "../../db/queries/inbox.ts";
import { shipJournal } from "../../services/accounts/client.ts";
import { openInbox, readerOf } from "../../services/notices/inbox.ts";
import { route } from "../route.ts";
import { pageFrom, pageOf } from "../shapes.ts";
import { NoticeId, NoticePaging, NoticeType } from "./shapes.ts";

const Data: z.ZodType<Record<string, unknown>, Record<string, unknown>> = z.union(
  NOTICE_TYPES.map((type) => kindOf(type).data.describe(`For ${type}. ${kindOf(type).when}`)),
);

const Notice = z.object({
  id: z.string().describe("The same as its webhook-id."),
  type: NoticeType,
  timestamp: z.string().describe("When its cause happened."),
  title: z.string(),
  summary: z.string().describe("For people. Its wording may change."),
  read: z.boolean().describe("By this key, or by this member."),
  data: Data,
});

const listInbox = route({
  method: "get",
  path: "/api/v1/inbox",
  summary: "List the notices of the last 90 days, newest first. A team's key gets its team's.",
  access: "read_team",
  query: NoticePaging.extend({ type: NoticeType.optional(), unread: z.stringbool().default(false) }),
  reply: pageOf(Notice).extend({
    unread: z.int().describe(`Of every type, counted up to ${MAX_COUNTED_UNREAD}.`),
  }),
  async handle({ ctx, caller, query: { cursor, limit, type, unread: onlyUnread } }) {
    const reader = readerOf(caller.accountId, caller.key.settings);
    const { items, unread } = await openInbox(ctx, reader, { cursor, limit: limit + 1, type, onlyUnread });
    const shown = items.map(({ at, isUnread, ...notice }) => ({
      ...notice,
      timestamp: isoTime(at),
      read: !isUnread,
    }));
    return { ...pageFrom(shown, limit), unread };
  },
});

const readNotices = route({
  method: "post",
  path: "/api/v1/inbox/read",
  summary: "Mark notices as read, for this key or member alone. With no body, it marks all.",
  access: "read_team",
  reads: { body: { class: "lookup", use: "Finds the notices.", kept: "Who has read each, in notices." } },
  body: z
    .strictObject({
      ids: z.array(NoticeId).max(1000).optional(),
      through: NoticeId.optional().describe("This one and all before it."),
    })
    .optional(),
  reply: z.object({ data: z.object({ marked: z.int() }) }),
  async handle({ ctx, caller, body = {} }) {
    await shipJournal(ctx, caller.accountId);
    return {
      data: { marked: await markRead(ctx.db, readerOf(caller.accountId, caller.key.settings), body) },
    };
  },
});

export const inboxRoutes = [listInbox, readNotices];
