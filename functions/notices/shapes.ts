import * as z from "zod";
import { NOTICE_ID } from "../../core/notices/notice.ts";
import { NOTICE_TYPES } from "../../core/notices/types.ts";
import { Paging } from "../shapes.ts";

export const NoticeId = z.string().regex(NOTICE_ID, "must be the id of a notice");
export const NoticeType = z.enum(NOTICE_TYPES);
export const NoticeTypes = z
  .array(NoticeType)
  .max(100)
  .transform((types) => [...new Set(types)]);

export const NoticePaging = Paging.extend({
  cursor: z
    .string()
    .refine((cursor) => cursor === "" || NOTICE_ID.test(cursor), "must be a next_cursor from an earlier page")
    .default(""),
});
