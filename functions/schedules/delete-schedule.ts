import { removeSchedule } from "../../services/schedules/manage.ts";
import { route } from "../route.ts";
import { Deleted } from "../shapes.ts";
import { ScheduleId } from "./shapes.ts";

export const deleteSchedule = route({
  method: "delete",
  path: "/api/v1/schedules/{id}",
  summary: "Erase a schedule, with its prompt and replies",
  access: "manage_account",
  params: ScheduleId,
  reply: Deleted,
  async handle({ ctx, caller, params }) {
    await removeSchedule(ctx, caller, params.id);
    return { deleted: true as const };
  },
});
