import { pgTable } from "drizzle-orm/pg-core";
import { field } from "../../core/inventory/declarations.ts";
import { declareTable } from "../declare.ts";
import { instant } from "./columns.ts";

/** `waybill restore` writes a row in the transaction that brings the rest. */
export const restores = pgTable("restores", {
  restoredAt: instant("restored_at").primaryKey(),
  takenAt: instant("taken_at").notNull(),
  releasedAt: instant("released_at"),
});

export const restoresDeclaration = declareTable(restores, {
  holds: "Each time that this database was brought back from a backup.",
  grain: "unrelated",
  retention: [{ kind: "keep" }],
  columns: {
    restoredAt: field("time", "When it was restored."),
    takenAt: field("time", "When the backup was taken."),
    releasedAt: field("time", "When the operator let payouts be signed again."),
  },
});
