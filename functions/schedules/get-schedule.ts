import { openSchedule } from "../../services/schedules/store.ts";
import { route } from "../route.ts";
import { OneSchedule, presentWithPrompt, ScheduleId } from "./shapes.ts";

export const getSchedule = route({
  method: "get",
  path: "/api/v1/schedules/{id}",
  summary: "Read a schedule, with its prompt",
  access: "manage_account",
  params: ScheduleId,
  reply: OneSchedule,
  handle: async ({ ctx, caller, params }) =>
    presentWithPrompt(await openSchedule(ctx, caller.accountId, params.id)),
});
