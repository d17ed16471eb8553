import { z } from "zod";
import { listPayouts } from "../../db/queries/payouts.ts";
import { PAYOUT_STATUSES } from "../../db/schema/payouts.ts";
import { cancel } from "../../services/payouts/cancel.ts";
import { route } from "../route.ts";
import { Paging, pageFrom, pageOf } from "../shapes.ts";
import { Payout, presentPayout } from "./shapes.ts";

export const listAllPayouts = route({
  method: "get",
  path: "/admin/payouts",
  summary: "List every payment out of the treasury, newest first",
  access: "operator",
  query: Paging.extend({ status: z.enum(PAYOUT_STATUSES).optional() }),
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
  params: z.object({ id: z.string().regex(/^out-[0-9a-f]{32}$/, "must be a payout's id") }),
  reply: z.object({ data: Payout }),
  handle: async ({ ctx, params }) => ({ data: presentPayout(await cancel(ctx, params.id)) }),
});
