import { schedulesAfter } from "../../db/queries/schedules.ts";
import { SCHEDULE_ID } from "../../services/schedules/store.ts";
import { route } from "../route.ts";
import { pageFrom, pageOf, pagingBy } from "../shapes.ts";
import { ListedSchedule, presentSchedule } from "./shapes.ts";

export const listSchedules = route({
  method: "get",
  path: "/api/v1/schedules",
  summary: "List your schedules, oldest first and without their prompts",
  access: "manage_account",
  query: pagingBy(SCHEDULE_ID),
  reply: pageOf(ListedSchedule),
  async handle({ ctx, caller, query: { cursor, limit } }) {
    const schedules = await schedulesAfter(ctx.db, caller.accountId, cursor, limit + 1);
    return pageFrom(schedules.map(presentSchedule), limit);
  },
});
