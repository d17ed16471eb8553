import { changeSchedule } from "../../services/schedules/manage.ts";
import { PUBLIC_LANE_ONLY, refusePrivateLane } from "../lanes/approach.ts";
import { route } from "../route.ts";
import { givenOnly } from "../shapes.ts";
import {
  NO_LANE,
  OneSchedule,
  presentWithPrompt,
  SCHEDULED_PROMPT,
  ScheduleFields,
  ScheduleId,
} from "./shapes.ts";

export const editSchedule = route({
  method: "patch",
  path: "/api/v1/schedules/{id}",
  summary: "Edit, pause or resume a schedule",
  access: "manage_account",
  params: ScheduleId,
  reads: { body: SCHEDULED_PROMPT, headers: [PUBLIC_LANE_ONLY] },
  body: ScheduleFields,
  reply: OneSchedule,
  async handle({ ctx, caller, params, body, headers }) {
    refusePrivateLane(headers, NO_LANE);
    const { key_hash, max_cost_usd, max_tokens, time_zone, ...rest } = body;
    const edit = {
      ...rest,
      keyHash: key_hash,
      maxCostPico: max_cost_usd,
      maxTokens: max_tokens,
      timeZone: time_zone,
    };
    return presentWithPrompt(await changeSchedule(ctx, caller, params.id, givenOnly(edit)));
  },
});
