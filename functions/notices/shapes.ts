import * as z from "zod";
import { NOTICE_ID } from "../../core/notices/notice.ts";
import { NOTICE_TYPES } from "../../core/notices/types.ts";
import { pagingBy } from "../shapes.ts";

export const NoticeId = z.string().regex(NOTICE_ID, "must be the id of a notice");
export const NoticeType = z.enum(NOTICE_TYPES);
export const NoticeTypes = z
  .array(NoticeType)
  .max(100)
  .transform((types) => [...new Set(types)]);

export const NoticePaging = pagingBy(NOTICE_ID);
