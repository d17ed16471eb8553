import { GENERATION_ID } from "../../core/calls/generation.ts";
import { runsBefore } from "../../db/queries/schedules.ts";
import { openSchedule } from "../../services/schedules/store.ts";
import { route } from "../route.ts";
import { pageFrom, pageOf, pagingBy } from "../shapes.ts";
import { presentRun, Run } from "./run-shape.ts";
import { ScheduleId } from "./shapes.ts";

export const listRuns = route({
  method: "get",
  path: "/api/v1/schedules/{id}/runs",
  summary: "List a schedule's last runs with their replies, newest first",
  access: "manage_account",
  params: ScheduleId,
  query: pagingBy(GENERATION_ID),
  reply: pageOf(Run),
  async handle({ ctx, caller, params, query: { cursor, limit } }) {
    const { schedule, sealer } = await openSchedule(ctx, caller.accountId, params.id);
    const runs = await runsBefore(ctx.db, schedule.id, cursor, limit + 1);
    const page = pageFrom(runs, limit);
    return { ...page, data: page.data.map((run) => presentRun(run, sealer)) };
  },
});
