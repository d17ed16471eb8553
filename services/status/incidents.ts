import { OPERATOR } from "../../core/account/journal.ts";
import { fail } from "../../core/errors.ts";
import { INCIDENT_ID, impactOf, MAX_UPDATES, recentStart } from "../../core/status/incidents.ts";
import { SURFACES } from "../../core/status/outcomes.ts";
import { sumOf } from "../../core/status/summary.ts";
import { HOUR_MS } from "../../core/time.ts";
import { isUniqueViolation } from "../../db/client.ts";
import {
  currentIncidents,
  dismissIncident,
  findIncident,
  type Incident,
  type IncidentRow,
  saveIncident,
  suggestIncident,
  type UpdateRow,
} from "../../db/queries/incidents.ts";
import { raiseIncident } from "../../db/queries/notices.ts";
import { readWindows } from "../../db/queries/status.ts";
import { randomHex } from "../bytes.ts";
import type { Context } from "../context.ts";
import { describeError, log } from "../log.ts";
import { deliverSoon } from "../notices/dispatch.ts";
import { statusBoard } from "./board.ts";

type Report = Pick<UpdateRow, "status" | "message">;
type Particulars = Pick<IncidentRow, "title" | "impact" | "surfaces" | "startedAt">;

export function openIncident(ctx: Context, particulars: Particulars, report: Report): Promise<Incident> {
  const unsaid = { seenServed: null, seenFailed: null, updatedAt: 0, resolvedAt: null, updates: [] };
  return publish(
    ctx,
    { id: `inc_${randomHex(12)}`, status: report.status, ...particulars, ...unsaid },
    report,
  );
}

/** The first update of a suggestion confirms it. */
export async function updateIncident(
  ctx: Context,
  id: string,
  edit: Partial<Particulars>,
  report: Report,
): Promise<Incident> {
  const incident = await incidentOf(ctx, id);
  if (incident.updates.length >= MAX_UPDATES)
    fail("conflict", `An incident can have ${MAX_UPDATES} updates. Open another.`);
  return publish(ctx, { ...incident, ...edit }, report);
}

async function publish(ctx: Context, { updates, ...before }: Incident, report: Report): Promise<Incident> {
  const at = Date.now();
  const { status } = report;
  const row = {
    ...before,
    status,
    updatedAt: at,
    resolvedAt: status === "resolved" ? (before.resolvedAt ?? at) : null,
  };
  const update = { ...report, incidentId: row.id, number: updates.length + 1, at };
  const details = { status, impact: row.impact, surfaces: row.surfaces };
  const event = { at, actor: OPERATOR, action: "incident.published", subject: row.id, details } as const;
  const news = { incidentId: row.id, updateNumber: update.number, status, impact: row.impact, at };
  await saveIncident(ctx.db, { row, update, event, notices: raiseIncident(ctx.db, news) }).catch((error) => {
    if (!isUniqueViolation(error)) throw error;
    fail("conflict", "Another update was published at the same moment. Read it, and send yours again.");
  });
  deliverSoon(ctx, null);
  // It is published whatever comes of this, and an error would have the operator publish it twice.
  await statusBoard
    .reload(ctx)
    .catch((error) => log("background_failed", { task: "status_refresh", ...describeError(error) }));
  return { ...row, updates: [...updates, update] };
}

export async function dismissSuggestion(ctx: Context, id: string): Promise<Incident> {
  const incident = await incidentOf(ctx, id);
  const event = {
    at: Date.now(),
    actor: OPERATOR,
    action: "incident.dismissed",
    subject: id,
    details: {},
  } as const;
  if (incident.status === "dismissed" || (await dismissIncident(ctx.db, event))) return incidentOf(ctx, id);
  return fail(
    "conflict",
    "This incident has been published, and stays on record. Resolve it with an update.",
  );
}

async function incidentOf(ctx: Context, id: string): Promise<Incident> {
  const incident = INCIDENT_ID.test(id) ? await findIncident(ctx.db, id) : undefined;
  return incident ?? fail("not_found", "There is no such incident. GET /admin/incidents lists them.");
}

/** Gives how many were new. A surface whose incident was dealt with in the last hour is left alone. */
export async function suggestIncidents(ctx: Context): Promise<number> {
  const now = Date.now();
  const from = recentStart(now);
  const [recent, known] = await Promise.all([
    readWindows(ctx.db, from),
    currentIncidents(ctx.db, now - HOUR_MS),
  ]);
  let suggested = 0;
  for (const surface of SURFACES) {
    const rows = recent.filter((row) => row.surface === surface);
    const counts = sumOf(rows);
    const impact = impactOf(counts);
    if (!impact || known.some(({ surfaces }) => surfaces.length === 0 || surfaces.includes(surface)))
      continue;
    const startedAt = Math.min(...rows.filter(({ failed }) => failed > 0).map(({ start }) => start));
    const row: IncidentRow = {
      // Two runs at once make the same id.
      id: `inc_${surface}_${startedAt}`,
      title: `Some ${surface} calls are failing`,
      status: "suggested",
      impact,
      surfaces: [surface],
      seenServed: counts.served,
      seenFailed: counts.failed,
      startedAt,
      updatedAt: now,
      resolvedAt: null,
    };
    if (await suggestIncident(ctx.db, row)) suggested++;
  }
  return suggested;
}
