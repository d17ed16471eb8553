import { index, jsonb, pgTable, primaryKey, text } from "drizzle-orm/pg-core";
import { field } from "../../core/inventory/declarations.ts";
import { DAY_MS } from "../../core/time.ts";
import type { RekorEntry } from "../../core/tlog/rekor.ts";
import { declareTable } from "../declare.ts";
import { instant, wholeNumber } from "./columns.ts";

export const tlogCosignatures = pgTable(
  "tlog_cosignatures",
  {
    size: wholeNumber("size").notNull(),
    witness: text("witness").notNull(),
    line: text("line").notNull(),
    cosignedAt: instant("cosigned_at").notNull(),
  },
  (table) => [
    primaryKey({ columns: [table.size, table.witness] }),
    index("tlog_cosignatures_by_age").on(table.cosignedAt),
  ],
);

export const tlogRekor = pgTable("tlog_rekor", {
  size: wholeNumber("size").primaryKey(),
  triedAt: instant("tried_at").notNull(),
  uuid: text("uuid"),
  entry: jsonb("entry").$type<RekorEntry>(),
});

export const WITNESS_TABLES = [
  declareTable(tlogCosignatures, {
    holds: "Each witness's latest cosignature of each checkpoint, which is public.",
    grain: "unrelated",
    retention: [{ kind: "delete", from: tlogCosignatures.cosignedAt, after: 30 * DAY_MS }],
    columns: {
      size: field("count", "The checkpoint's size."),
      witness: field("public_key", "The witness's name and key."),
      line: field("hash", "Its signature, as a line of the checkpoint."),
      cosignedAt: field("time", "When the witness says that it signed."),
    },
  }),
  declareTable(tlogRekor, {
    holds: "The checkpoints that were sent to Rekor, and its public proof of each.",
    grain: "unrelated",
    retention: [{ kind: "keep" }],
    columns: {
      size: field("count", "The checkpoint's size."),
      triedAt: field("time", "When it was last sent."),
      uuid: field("identifier", "Rekor's id for the entry, once its reply has verified."),
      entry: field("record", "That reply.", {
        review:
          "The checkpoint's hash and signature, the log's public key, and Rekor's hashes and signatures.",
      }),
    },
  }),
];
