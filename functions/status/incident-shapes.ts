import * as z from "zod";
import { IMPACTS, INCIDENT_STATUSES, PUBLIC_STATUSES } from "../../core/status/incidents.ts";
import { SURFACES } from "../../core/status/outcomes.ts";
import { isoTime } from "../../core/time.ts";
import type { Incident as IncidentRecord } from "../../db/queries/incidents.ts";

export const Incident = z.object({
  id: z.string(),
  title: z.string(),
  status: z.enum(INCIDENT_STATUSES),
  impact: z.enum(IMPACTS),
  surfaces: z.array(z.enum(SURFACES)).describe("Empty for all."),
  started_at: z.iso.datetime(),
  resolved_at: z.iso.datetime().nullable(),
  updates: z.array(z.object({ status: z.enum(PUBLIC_STATUSES), message: z.string(), at: z.iso.datetime() })),
});

export function presentIncident(incident: IncidentRecord): z.input<typeof Incident> {
  const { id, title, status, impact, surfaces } = incident;
  return {
    id,
    title,
    status,
    impact,
    surfaces,
    started_at: isoTime(incident.startedAt),
    resolved_at: isoTime(incident.resolvedAt),
    updates: incident.updates.map(({ status, message, at }) => ({ status, message, at: isoTime(at) })),
  };
}
