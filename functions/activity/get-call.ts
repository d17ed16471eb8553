import * as z from "zod";
import { withNames } from "../../services/activity/calls.ts";
import { readGeneration } from "../../services/calls/history.ts";
import { route } from "../route.ts";
import { GenerationId } from "../shapes.ts";
import { Call, presentCall } from "./shapes.ts";

export const getCall = route({
  method: "get",
  path: "/api/v1/activity/{id}",
  summary: "Read one call, with its attempts and its receipt",
  access: "read_own",
  params: z.object({ id: GenerationId }),
  reply: z.object({ data: Call }),
  async handle({ ctx, caller, params }) {
    const row = await readGeneration(ctx, caller.accountId, caller.key.settings, params.id);
    const [names] = await withNames(ctx, caller.accountId, [row]);
    return { data: presentCall(names ?? { ...row, keyName: null, app: null }, true) };
  },
});
