import { index, jsonb, pgTable, primaryKey, text } from "drizzle-orm/pg-core";
import { field } from "../../core/inventory/declarations.ts";
import { IMPACTS, INCIDENT_STATUSES, PUBLIC_STATUSES } from "../../core/status/incidents.ts";
import type { Surface } from "../../core/status/outcomes.ts";
import { declareTable } from "../declare.ts";
import { instant, wholeNumber } from "./columns.ts";

export const incidents = pgTable(
  "incidents",
  {
    id: text("id").primaryKey(),
    title: text("title").notNull(),
    status: text("status", { enum: INCIDENT_STATUSES }).notNull(),
    impact: text("impact", { enum: IMPACTS }).notNull(),
    surfaces: jsonb("surfaces").$type<Surface[]>().notNull(),
    seenServed: wholeNumber("seen_served"),
    seenFailed: wholeNumber("seen_failed"),
    startedAt: instant("started_at").notNull(),
    updatedAt: instant("updated_at").notNull(),
    resolvedAt: instant("resolved_at"),
  },
  (table) => [index("incidents_by_start").on(table.startedAt, table.id)],
);

const incidentsDeclaration = declareTable(incidents, {
  holds: "The status page's incidents, and those that the gateway suggested to its operator.",
  grain: "unrelated",
  retention: [{ kind: "keep" }],
  columns: {
    id: field("identifier", "The incident's id."),
    title: field("operator_setting", "Its headline.", {
      review: "Up to 140 characters of the operator's, or a fixed sentence of ours.",
    }),
    status: field("code", "Where it stands."),
    impact: field("code", "None, minor, major or critical."),
    surfaces: field("code", "The APIs that it affects.", { review: "Names from a fixed list." }),
    seenServed: field("count", "For a suggestion, the calls that had lately been served.", {
      grain: "summed",
    }),
    seenFailed: field("count", "For a suggestion, the calls that had lately failed.", { grain: "summed" }),
    startedAt: field("time", "When it began."),
    updatedAt: field("time", "When it last changed."),
    resolvedAt: field("time", "When it was resolved."),
  },
});

export const incidentUpdates = pgTable(
  "incident_updates",
  {
    incidentId: text("incident_id")
      .notNull()
      .references(() => incidents.id),
    number: wholeNumber("number").notNull(),
    status: text("status", { enum: PUBLIC_STATUSES }).notNull(),
    message: text("message").notNull(),
    at: instant("at").notNull(),
  },
  (table) => [primaryKey({ columns: [table.incidentId, table.number] })],
);

const incidentUpdatesDeclaration = declareTable(incidentUpdates, {
  holds: "What the operator has said of each incident. It is public.",
  grain: "unrelated",
  retention: [{ kind: "keep" }],
  columns: {
    incidentId: field("identifier", "The incident."),
    number: field("count", "The update's place among that incident's."),
    status: field("code", "Where the incident then stood."),
    message: field("operator_setting", "The operator's words.", {
      review:
        "Up to 2,000 characters, written only by the operator's routes for incidents, and never by a call.",
    }),
    at: field("time", "When it was written."),
  },
});

export const INCIDENT_TABLES = [incidentsDeclaration, incidentUpdatesDeclaration];
