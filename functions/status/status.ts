import * as z from "zod";
import { IMPACTS } from "../../core/status/incidents.ts";
import { SURFACES } from "../../core/status/outcomes.ts";
import { isoTime } from "../../core/time.ts";
import { readStatus } from "../../services/status/board.ts";
import { route } from "../route.ts";
import { Incident, presentIncident } from "./incident-shapes.ts";

const Figures = z.object({
  availability: z
    .number()
    .nullable()
    .describe("Served calls, over served and failed ones. Null without a call."),
  p50_ms: z.int().nullable().describe("To the first token, or to the whole of a reply that is not a stream."),
  p95_ms: z.int().nullable(),
});

const SurfaceStatus = z.object({
  surface: z.enum(SURFACES),
  impact: z.enum(IMPACTS).nullable().describe("Null unless its calls are failing now."),
  now: Figures.describe("The last 10 to 15 minutes."),
  overall: Figures.describe("All 90 days."),
  days: z.array(Figures.extend({ day: z.string() })).describe("UTC days, oldest first."),
});

export const status = route({
  method: "get",
  path: "/api/v1/status",
  summary: "Read 90 days of availability and latency by surface, and the incidents",
  access: "public",
  reply: z.object({
    data: z.object({
      as_of: z.iso.datetime(),
      surfaces: z.array(SurfaceStatus),
      incidents: z.array(Incident),
    }),
  }),
  async handle({ ctx }) {
    const { asOf, surfaces, incidents } = await readStatus(ctx);
    return { data: { as_of: isoTime(asOf), surfaces, incidents: incidents.map(presentIncident) } };
  },
});
