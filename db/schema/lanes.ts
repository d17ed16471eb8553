import { pgTable, primaryKey, text } from "drizzle-orm/pg-core";
import { field } from "../../core/inventory/declarations.ts";
import { PRIVATE_LANES } from "../../core/lanes/lanes.ts";
import { DAY_MS } from "../../core/time.ts";
import { declareTable } from "../declare.ts";
import { instant, wholeNumber } from "./columns.ts";

/** A row is never replaced: a second draw of the noise could be averaged with the first. */
export const laneCounts = pgTable(
  "lane_counts",
  {
    hour: instant("hour").notNull(),
    lane: text("lane", { enum: PRIVATE_LANES }).notNull(),
    served: wholeNumber("served").notNull(),
    failed: wholeNumber("failed").notNull(),
  },
  (table) => [primaryKey({ columns: [table.hour, table.lane] })],
);

export const LANE_TABLES = [
  declareTable(laneCounts, {
    holds: "The public hourly counts of calls on the private lanes, with noise added.",
    grain: "summed",
    retention: [{ kind: "delete", from: laneCounts.hour, after: 400 * DAY_MS }],
    columns: {
      hour: field("time", "The start of the hour."),
      lane: field("code", "Attested or unlinkable."),
      served: field("count", "The calls that were served, plus noise."),
      failed: field("count", "The calls that were admitted and not served, plus noise."),
    },
  }),
];
