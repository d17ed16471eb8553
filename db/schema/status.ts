import { pgTable, primaryKey, text } from "drizzle-orm/pg-core";
import { field } from "../../core/inventory/declarations.ts";
import { SURFACES } from "../../core/status/outcomes.ts";
import { DAY_MS } from "../../core/time.ts";
import { declareTable } from "../declare.ts";
import { instant, pico, wholeNumber } from "./columns.ts";

const SURFACE = field("code", "Which API was called.");
const EDGE = field("time", "The upper edge of a fixed band of latency, or 0 for calls that have none.");

function statusTable(name: string, span: string, keptMs: number) {
  const table = pgTable(
    name,
    {
      start: instant("start").notNull(),
      surface: text("surface", { enum: SURFACES }).notNull(),
      edgeMs: wholeNumber("edge_ms").notNull(),
      served: wholeNumber("served").notNull(),
      failed: wholeNumber("failed").notNull(),
    },
    ({ start, surface, edgeMs }) => [primaryKey({ columns: [start, surface, edgeMs] })],
  );
  const declaration = declareTable(table, {
    holds: `The public lane's calls in each ${span}, over all accounts, for the status page. No private call is counted.`,
    grain: "summed",
    retention: [{ kind: "delete", from: table.start, after: keptMs }],
    columns: {
      start: field("time", `When the ${span} began.`),
      surface: SURFACE,
      edgeMs: EDGE,
      served: field("count", "How many were served."),
      failed: field("count", "How many failed through no fault of their callers."),
    },
  });
  return { table, declaration };
}

const windows = statusTable("status_windows", "span of five minutes", DAY_MS);
const days = statusTable("status_days", "UTC day", 91 * DAY_MS);
export const statusWindows = windows.table;
export const statusDays = days.table;

export const callTotals = pgTable(
  "call_totals",
  {
    surface: text("surface", { enum: SURFACES }).notNull(),
    model: text("model").notNull(),
    provider: text("provider").notNull(),
    outcome: text("outcome").notNull(),
    edgeMs: wholeNumber("edge_ms").notNull(),
    calls: wholeNumber("calls").notNull(),
    latencyMs: wholeNumber("latency_ms").notNull(),
    inputTokens: wholeNumber("input_tokens").notNull(),
    outputTokens: wholeNumber("output_tokens").notNull(),
    costPico: pico("cost_pico").notNull(),
  },
  ({ surface, model, provider, outcome, edgeMs }) => [
    primaryKey({ name: "call_totals_pk", columns: [surface, model, provider, outcome, edgeMs] }),
  ],
);

const A_NUMBER = { review: "An integer column, so it can hold a count and no text." };

const callTotalsDeclaration = declareTable(callTotals, {
  holds: "Running totals of the public lane's calls, over all accounts and all time, for Prometheus.",
  grain: "summed",
  retention: [{ kind: "keep" }],
  columns: {
    surface: SURFACE,
    model: field(
      "identifier",
      "The catalogue's id for the model, or nothing for calls that were not admitted.",
    ),
    provider: field("identifier", "The provider that served them, or nothing."),
    outcome: field("code", "Served, broken, declined, or one of our error types."),
    edgeMs: EDGE,
    calls: field("count", "The number of calls."),
    latencyMs: field("time", "The sum of their latencies."),
    inputTokens: field("count", "The number of tokens in their prompts.", A_NUMBER),
    outputTokens: field("count", "The number of tokens in their answers.", A_NUMBER),
    costPico: field("amount", "What was charged."),
  },
});

export const STATUS_TABLES = [windows.declaration, days.declaration, callTotalsDeclaration];
