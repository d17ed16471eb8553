import { z } from "zod";
import { nameKeys } from "../../db/queries/activity.ts";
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
    const keyName = (await nameKeys(ctx.db, [row.keyHash])).get(row.keyHash) ?? null;
    return { data: presentCall({ ...row, keyName }, true) };
  },
});
