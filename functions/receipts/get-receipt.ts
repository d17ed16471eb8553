import * as z from "zod";
import { REFUND_ID } from "../../core/refunds/claims.ts";
import { readReceipt, readRefundReceipt } from "../../services/calls/history.ts";
import { route } from "../route.ts";
import { GenerationId } from "../shapes.ts";

export const getReceipt = route({
  method: "get",
  path: "/api/v1/receipts/{id}",
  summary: "Fetch the receipt of a call or a refund",
  access: "read_own",
  params: z.object({ id: GenerationId }),
  reply: z.object({ data: z.object({ id: z.string(), receipt: z.string().describe("A compact JWS.") }) }),
  async handle({ ctx, caller, params: { id } }) {
    const read = REFUND_ID.test(id) ? readRefundReceipt : readReceipt;
    return { data: { id, receipt: await read(ctx, caller.accountId, caller.key.settings, id) } };
  },
});
