import { pgTable, text } from "drizzle-orm/pg-core";
import { field } from "../../core/inventory/declarations.ts";
import { declareTable } from "../declare.ts";
import { wholeNumber } from "./columns.ts";

/** A trigger on `generations` fills this. It is apart from the leaves, so that history never slows it. */
export const anchorQueue = pgTable("anchor_queue", {
  turn: wholeNumber("turn").primaryKey().generatedByDefaultAsIdentity(),
  generationId: text("generation_id").notNull().unique(),
  leafHash: text("leaf_hash").notNull(),
});

/** Append-only, by trigger. */
export const anchorLeaves = pgTable("anchor_leaves", {
  generationId: text("generation_id").primaryKey(),
  anchor: wholeNumber("anchor").notNull(),
  leafIndex: wholeNumber("leaf_index").notNull(),
});

const CALL_ID = field(
  "identifier",
  "The receipt's id, which for a call is its starting time and a random number.",
);

export const ANCHOR_TABLES = [
  declareTable(anchorQueue, {
    holds: "The hash of each receipt that is waiting for its anchor.",
    grain: "per_call",
    retention: [{ kind: "keep", until: "the receipt is anchored" }],
    columns: {
      turn: field("count", "Its place in the order of arrival."),
      generationId: CALL_ID,
      leafHash: field("hash", "The receipt's hash as a leaf of a tree."),
    },
  }),
  declareTable(anchorLeaves, {
    holds:
      "Where each receipt is anchored. It outlives the call's record, so that whoever kept a receipt can always prove it. It names no account, model or amount.",
    grain: "per_call",
    retention: [{ kind: "keep" }],
    columns: {
      generationId: CALL_ID,
      anchor: field("count", "The index of the anchor's entry in the transparency log."),
      leafIndex: field("count", "The receipt's place in that anchor."),
    },
  }),
];
