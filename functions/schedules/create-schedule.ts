import { addSchedule } from "../../services/schedules/manage.ts";
import { PUBLIC_LANE_ONLY, refusePrivateLane } from "../lanes/approach.ts";
import { route } from "../route.ts";
import { NO_LANE, OneSchedule, presentWithPrompt, SCHEDULED_PROMPT, ScheduleFields } from "./shapes.ts";

export const createSchedule = route({
  method: "post",
  path: "/api/v1/schedules",
  summary: "Schedule a prompt",
  access: "manage_account",
  reads: { body: SCHEDULED_PROMPT, headers: [PUBLIC_LANE_ONLY] },
  body: ScheduleFields.required({ name: true, prompt: true, model: true, max_cost_usd: true, cadence: true }),
  reply: OneSchedule,
  status: 201,
  async handle({ ctx, caller, body, headers }) {
    refusePrivateLane(headers, NO_LANE);
    const { key_hash, max_cost_usd, max_tokens, time_zone, paused = false, ...rest } = body;
    const schedule = await addSchedule(ctx, caller, {
      ...rest,
      keyHash: key_hash ?? caller.keyHash,
      maxCostPico: max_cost_usd,
      maxTokens: max_tokens ?? null,
      timeZone: time_zone ?? "UTC",
      paused,
    });
    return presentWithPrompt({ schedule, prompt: body.prompt });
  },
});
