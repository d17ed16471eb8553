import * as z from "zod";
import { findRun } from "../../db/queries/schedules.ts";
import { runNow } from "../../services/schedules/run.ts";
import { runNowOnce } from "../../services/schedules/run-once.ts";
import { noSuchSchedule, openSchedule } from "../../services/schedules/store.ts";
import { toTheEnd } from "../../services/to-the-end.ts";
import { NO_CEILING, refuseCeiling } from "../calls/no-ceiling.ts";
import { PUBLIC_LANE_ONLY, refusePrivateLane } from "../lanes/approach.ts";
import { type HeaderGrant, route } from "../route.ts";
import { presentRun, Run } from "./run-shape.ts";
import { NO_LANE, ScheduleId } from "./shapes.ts";

const IDEMPOTENCY_KEY: HeaderGrant = {
  names: ["idempotency-key"],
  class: "setting",
  use: "Makes a retry give the first run, with no second charge.",
  kept: "For 24 hours, in a Guard: the run's id, and digests of this and of the schedule's id, keyed with the caller's API key.",
};

export const runSchedule = route({
  method: "post",
  path: "/api/v1/schedules/{id}/run",
  summary: "Run a schedule now, and wait for its reply",
  access: "manage_account",
  params: ScheduleId,
  reads: { headers: [IDEMPOTENCY_KEY, PUBLIC_LANE_ONLY, NO_CEILING] },
  reply: z.object({
    data: Run.extend({ failure_message: z.string().nullable().describe("Shown only here, and not kept.") }),
  }),
  async handle({ ctx, caller, params, headers, signal }) {
    refusePrivateLane(headers, NO_LANE);
    refuseCeiling(headers, "a run keeps to its schedule's max_cost_usd. Edit that.");
    const idempotencyKey = headers["idempotency-key"];
    const { schedule, sealer } = await openSchedule(ctx, caller.accountId, params.id);
    const running =
      idempotencyKey === undefined
        ? runNow(ctx, schedule, signal)
        : runNowOnce(ctx, schedule, signal, { caller, idempotencyKey });
    // A caller who leaves must not leave the run open.
    const { runId, failure, isReplay } = await toTheEnd(ctx, "schedule", running);
    const run = (await findRun(ctx.db, runId)) ?? noSuchSchedule();
    const body = { data: { ...presentRun(run, sealer), failure_message: failure?.message ?? null } };
    if (!isReplay) return body;
    return Response.json(body, { headers: { "cache-control": "no-store", "idempotent-replayed": "true" } });
  },
});
