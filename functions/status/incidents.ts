import * as z from "zod";
import type { Grant } from "../../core/inventory/declarations.ts";
import { IMPACTS, INCIDENT_ID, PUBLIC_STATUSES } from "../../core/status/incidents.ts";
import { SURFACES } from "../../core/status/outcomes.ts";
import { storedLine, storedText } from "../../core/text.ts";
import { type Incident as IncidentRecord, listIncidents } from "../../db/queries/incidents.ts";
import { dismissSuggestion, openIncident, updateIncident } from "../../services/status/incidents.ts";
import { route } from "../route.ts";
import { givenOnly, pageFrom, pageOf, pagingBy } from "../shapes.ts";
import { Incident, presentIncident } from "./incident-shapes.ts";

const WORDS: Grant = {
  class: "setting",
  use: "Publishes an incident, or an update of one.",
  kept: "All of it, in incidents and incident_updates. It is public, for good.",
};

const Update = z.strictObject({
  status: z.enum(PUBLIC_STATUSES),
  message: storedText(2000),
  title: storedLine(140).optional(),
  impact: z.enum(IMPACTS).optional(),
  surfaces: z.array(z.enum(SURFACES)).max(SURFACES.length).optional().describe("Empty for all."),
  started_at: z.iso
    .datetime({ offset: true })
    .transform(Date.parse)
    .refine((ms) => ms >= 0 && ms <= Date.now(), "must be in the past")
    .optional(),
});

const params = z.object({ id: z.string().max(100) });

const Watched = Incident.extend({
  evidence: z
    .object({ served: z.int(), failed: z.int() })
    .nullable()
    .describe("What the gateway saw when it suggested it."),
});
const OneIncident = z.object({ data: Watched });

function present(incident: IncidentRecord): z.input<typeof Watched> {
  const { seenServed: served, seenFailed: failed } = incident;
  return {
    ...presentIncident(incident),
    evidence: served === null || failed === null ? null : { served, failed },
  };
}

const list = route({
  method: "get",
  path: "/admin/incidents",
  summary: "List incidents and the gateway's suggestions, newest first",
  access: "operator",
  query: pagingBy(INCIDENT_ID).extend({
    limit: z.coerce.number().int().min(1).max(50).default(20),
  }),
  reply: pageOf(Watched),
  async handle({ ctx, query }) {
    const incidents = await listIncidents(ctx.db, query.cursor, query.limit + 1);
    return pageFrom(incidents.map(present), query.limit);
  },
});

const open = route({
  method: "post",
  path: "/admin/incidents",
  summary: "Publish an incident",
  access: "operator",
  reads: { body: WORDS },
  body: Update.required({ title: true }).extend({ status: Update.shape.status.default("investigating") }),
  reply: OneIncident,
  status: 201,
  async handle({ ctx, body: { status, message, title, impact = "minor", surfaces = [], started_at } }) {
    const particulars = { title, impact, surfaces, startedAt: started_at ?? Date.now() };
    return { data: present(await openIncident(ctx, particulars, { status, message })) };
  },
});

const update = route({
  method: "post",
  path: "/admin/incidents/{id}/updates",
  summary: "Publish an update of an incident. The first confirms a suggestion",
  access: "operator",
  params,
  reads: { body: WORDS },
  body: Update,
  reply: OneIncident,
  status: 201,
  async handle({ ctx, params, body: { status, message, started_at, ...particulars } }) {
    const edit = givenOnly({ ...particulars, startedAt: started_at });
    return { data: present(await updateIncident(ctx, params.id, edit, { status, message })) };
  },
});

const dismiss = route({
  method: "post",
  path: "/admin/incidents/{id}/dismiss",
  summary: "Dismiss a suggestion",
  access: "operator",
  params,
  reply: OneIncident,
  handle: async ({ ctx, params }) => ({ data: present(await dismissSuggestion(ctx, params.id)) }),
});

export const incidentRoutes = [list, open, update, dismiss];
