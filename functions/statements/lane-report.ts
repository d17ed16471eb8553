import * as z from "zod";
import { Pack } from "../../core/statements/formats.ts";
import { addTo, sumOf, Tally } from "../../core/statements/tally.ts";
import { sumByLane } from "../../db/queries/statements.ts";
import { takeSnapshot } from "../../services/statements/snapshot.ts";
import { route } from "../route.ts";
import { Days } from "./shapes.ts";

const Name = z.string().nullable().describe("Null for calls whose receipts have been deleted.");

export const laneReport = route({
  method: "get",
  path: "/api/v1/lane-report",
  summary: "Report calls and spend by lane, provider and model",
  access: "read_own",
  query: Days,
  reply: z.object({
    data: Pack.omit({ id: true, part_size: true, charges: true }).extend({
      charges: Tally,
      by_lane: z.array(Tally.extend({ lane: Name })),
      by_model: z.array(Tally.extend({ lane: Name, provider: Name, model: Name })),
    }),
  }),
  async handle({ ctx, caller, query }) {
    const { selection, scope } = await takeSnapshot(ctx, caller, query);
    const rows = await sumByLane(ctx.db, selection);
    const lanes = new Map<string | null, Tally>();
    for (const row of rows) addTo(lanes, row.lane, row);
    const by_lane = [...lanes].map(([lane, tally]) => ({ lane, ...tally }));
    return { data: { ...scope, charges: sumOf(rows), by_lane, by_model: rows } };
  },
});
