import { z } from "zod";
import { findRun } from "../../db/queries/schedules.ts";
import { runNow } from "../../services/schedules/run.ts";
import { noSuchSchedule, openSchedule } from "../../services/schedules/store.ts";
import { route } from "../route.ts";
import { presentRun, Run } from "./run-shape.ts";
import { ScheduleId } from "./shapes.ts";

export const runSchedule = route({
  method: "post",
  path: "/api/v1/schedules/{id}/run",
  summary: "Run a schedule now, and wait for its reply",
  access: "manage_keys",
  params: ScheduleId,
  reply: z.object({
    data: Run.extend({ failure_message: z.string().nullable().describe("Shown only here, and not kept.") }),
  }),
  async handle({ ctx, caller, params, signal }) {
    const { schedule, sealer } = await openSchedule(ctx, caller.accountId, params.id);
    const running = runNow(ctx, schedule, signal);
    // A caller who leaves must not leave the run open.
    ctx.background("schedule", Promise.allSettled([running]));
    const { runId, failure } = await running;
    const run = (await findRun(ctx.db, runId)) ?? noSuchSchedule();
    return { data: { ...presentRun(run, sealer), failure_message: failure?.message ?? null } };
  },
});
