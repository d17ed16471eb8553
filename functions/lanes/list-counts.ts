import * as z from "zod";
import { PRIVATE_LANES } from "../../core/lanes/lanes.ts";
import { EPSILON } from "../../core/lanes/noise.ts";
import { isoTime } from "../../core/time.ts";
import { listCounts } from "../../db/queries/lanes.ts";
import { route } from "../route.ts";
import { Paging, pageOf } from "../shapes.ts";

const Noisy = z.int().describe("The true count plus noise, so it can be below zero.");

export const listLaneCounts = route({
  method: "get",
  path: "/api/v1/lanes/counts",
  summary: "List the noisy hourly counts of calls on the private lanes, newest first",
  access: "public",
  query: z.object({
    cursor: z
      .string()
      .regex(/^\d{0,14}$/, "must be a next_cursor from an earlier page")
      .default(""),
    limit: Paging.shape.limit.describe("How many hours."),
  }),
  reply: pageOf(
    z.object({ hour: z.iso.datetime(), lane: z.enum(PRIVATE_LANES), served: Noisy, failed: Noisy }),
  ).extend({ epsilon: z.number().describe("Of differential privacy, for one call.") }),
  async handle({ ctx, query: { cursor, limit } }) {
    const most = limit * PRIVATE_LANES.length;
    const rows = await listCounts(ctx.db, cursor ? Number(cursor) : Date.now(), most + 1);
    const page = rows.slice(0, most);
    return {
      data: page.map((row) => ({ ...row, hour: isoTime(row.hour) })),
      next_cursor: rows.length > most ? String(page.at(-1)?.hour) : null,
      epsilon: EPSILON,
    };
  },
});
