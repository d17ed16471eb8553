import { pgTable, text } from "drizzle-orm/pg-core";
import { field } from "../../core/inventory/declarations.ts";
import { declareTable } from "../declare.ts";
import { instant, wholeNumber } from "./columns.ts";

export const priceLists = pgTable("price_lists", {
  root: text("root").primaryKey(),
  size: wholeNumber("size").notNull(),
  createdAt: instant("created_at").notNull(),
});

/** Shared between lists, so that a change of one price stores one row. */
export const priceLeaves = pgTable("price_leaves", {
  hash: text("hash").primaryKey(),
  leaf: text("leaf").notNull(),
});

export const PRICE_TABLES = [
  declareTable(priceLists, {
    holds: "Each state of the catalogue's prices that a call could have been charged by.",
    grain: "unrelated",
    retention: [{ kind: "keep" }],
    columns: {
      root: field("hash", "The root of the list's tree, by which receipts and the log name it."),
      size: field("count", "How many offers it has."),
      createdAt: field("time", "When it was first loaded."),
    },
  }),
  declareTable(priceLeaves, {
    holds: "The prices in those lists, which are public.",
    grain: "unrelated",
    retention: [{ kind: "keep" }],
    columns: {
      hash: field("hash", "The leaf's hash."),
      leaf: field(
        "operator_setting",
        "A provider's id, a model's id, and the prices with the margin in them.",
      ),
    },
  }),
];
