import * as z from "zod";
import { listPayouts } from "../../db/queries/payouts.ts";
import { PAYOUT_STATUSES } from "../../db/schema/payouts.ts";
import { cancel } from "../../services/payouts/cancel.ts";
import { route } from "../route.ts";
import { pageFrom, pageOf, pagingBy } from "../shapes.ts";
import { PAYOUT_ID, Payout, presentPayout } from "./shapes.ts";

export const listAllPayouts = route({
  method: "get",
  path: "/admin/payouts",
  summary: "List every payment out of the treasury, newest first",
  access: "operator",
  query: pagingBy(PAYOUT_ID).extend({ status: z.enum(PAYOUT_STATUSES).optional() }),
  reply: pageOf(Payout),
  async handle({ ctx, query }) {
    const rows = await listPayouts(ctx.db, { ...query, limit: query.limit + 1 });
    return pageFrom(rows.map(presentPayout), query.limit);
  },
});

export const cancelPayout = route({
  method: "post",
  path: "/admin/payouts/{id}/cancel",
  summary: "Give up a payout that has not been signed, or whose transaction was displaced",
  access: "operator",
  params: z.object({ id: z.string().regex(PAYOUT_ID, "must be a payout's id") }),
  reply: z.object({ data: Payout }),
  handle: async ({ ctx, params }) => ({ data: presentPayout(await cancel(ctx, params.id)) }),
});
