import { index, pgTable, primaryKey, text } from "drizzle-orm/pg-core";
import { field } from "../../core/inventory/declarations.ts";
import { ENTRY_KINDS } from "../../core/tlog/entries.ts";
import { declareTable } from "../declare.ts";
import { instant, wholeNumber } from "./columns.ts";

export const tlogIdentity = pgTable("tlog_identity", {
  id: text("id", { enum: ["log"] }).primaryKey(),
  origin: text("origin").notNull(),
  sealedKey: text("sealed_key").notNull(),
  createdAt: instant("created_at").notNull(),
});

/** Append-only, by trigger. */
export const tlogEntries = pgTable(
  "tlog_entries",
  {
    position: wholeNumber("position").primaryKey(),
    kind: text("kind", { enum: ENTRY_KINDS }).notNull(),
    sha256: text("sha256").notNull(),
    leafHash: text("leaf_hash").notNull(),
    entry: text("entry").notNull(),
  },
  (table) => [
    index("tlog_entries_by_sha256").on(table.sha256),
    index("tlog_entries_by_leaf").on(table.leafHash),
    index("tlog_entries_by_kind").on(table.kind, table.position),
  ],
);

/** Append-only, by trigger. */
export const tlogCheckpoints = pgTable("tlog_checkpoints", {
  size: wholeNumber("size").primaryKey(),
  root: text("root").notNull(),
  mac: text("mac").notNull(),
  createdAt: instant("created_at").notNull(),
});

export const merkleTiles = pgTable(
  "merkle_tiles",
  {
    tree: text("tree").notNull(),
    level: wholeNumber("level").notNull(),
    position: wholeNumber("position").notNull(),
    hashes: text("hashes").notNull(),
  },
  (table) => [primaryKey({ columns: [table.tree, table.level, table.position] })],
);

export const TLOG_TABLES = [
  declareTable(tlogIdentity, {
    holds: "The transparency log's name and key, which never change.",
    grain: "unrelated",
    retention: [{ kind: "keep" }],
    columns: {
      id: field("code", "The word log."),
      origin: field("operator_setting", "The log's name."),
      sealedKey: field("sealed_secret", "The key that signs checkpoints, sealed under APP_SECRET."),
      createdAt: field("time", "When it was made."),
    },
  }),
  declareTable(tlogEntries, {
    holds: "The entries of the transparency log, which are public.",
    grain: "summed",
    retention: [{ kind: "keep" }],
    columns: {
      position: field("count", "The entry's index."),
      kind: field("code", "What it commits to."),
      sha256: field("hash", "The hash of that."),
      leafHash: field("hash", "The entry's own hash in the log's tree."),
      entry: field("record", "The entry as it is hashed.", {
        review: "JSON of a kind, a time, hashes, counts and public keys. It names no account, call or model.",
      }),
    },
  }),
  declareTable(tlogCheckpoints, {
    holds: "The log's root after each addition.",
    grain: "unrelated",
    retention: [{ kind: "keep" }],
    columns: {
      size: field("count", "How many entries the log had."),
      root: field("hash", "Its root hash then."),
      mac: field("hash", "A keyed digest of those two, without which the gateway does not sign them."),
      createdAt: field("time", "When the entries were added."),
    },
  }),
  declareTable(merkleTiles, {
    holds: "The hashes of the log, of each anchor and of each price list, from which proofs are made.",
    grain: "summed",
    retention: [{ kind: "keep" }],
    columns: {
      tree: field("identifier", "The word log, or the root hash of the anchor or price list."),
      level: field("count", "The tile's level."),
      position: field("count", "Its place in that level."),
      hashes: field("hash", "Up to 256 hashes, which in an anchor's lowest level are those of receipts."),
    },
  }),
];
