import { z } from "zod";
import { readReceipt } from "../../services/calls/history.ts";
import { route } from "../route.ts";
import { GenerationId } from "../shapes.ts";

export const getReceipt = route({
  method: "get",
  path: "/api/v1/receipts/{id}",
  summary: "Fetch a call's receipt",
  access: "read_own",
  params: z.object({ id: GenerationId }),
  reply: z.object({ data: z.object({ id: z.string(), receipt: z.string().describe("A compact JWS.") }) }),
  handle: async ({ ctx, caller, params: { id } }) => ({
    data: { id, receipt: await readReceipt(ctx, caller.accountId, caller.key.settings, id) },
  }),
});
