import { pgTable, text } from "drizzle-orm/pg-core";
import { field } from "../../core/inventory/declarations.ts";
import { declareTable } from "../declare.ts";
import { hex, instant, wholeNumber } from "./columns.ts";

/** The two are replaced together, and only by a whole list. */
export const sanctionedWallets = pgTable("sanctioned_wallets", { wallet: hex("wallet").primaryKey() });

export const sanctionsLists = pgTable("sanctions_lists", {
  source: text("source", { enum: ["ofac"] }).primaryKey(),
  publishedAt: instant("published_at").notNull(),
  sha256: text("sha256").notNull(),
  wallets: wholeNumber("wallets").notNull(),
  ignored: wholeNumber("ignored").notNull(),
  refreshedAt: instant("refreshed_at").notNull(),
});

const retention = [{ kind: "keep", until: "a newer list has been read whole" }] as const;

export const SANCTIONS_TABLES = [
  declareTable(sanctionedWallets, {
    holds: "The EVM wallets on OFAC's public list. No name or other detail is taken from it.",
    grain: "unrelated",
    retention: [...retention],
    columns: { wallet: field("operator_setting", "A listed wallet.") },
  }),
  declareTable(sanctionsLists, {
    holds: "Which copy of that list is in use.",
    grain: "unrelated",
    retention: [...retention],
    columns: {
      source: field("code", "Whose list it is."),
      publishedAt: field("time", "The day on which it was published."),
      sha256: field("hash", "The SHA-256 of the file."),
      wallets: field("count", "How many EVM wallets it has."),
      ignored: field("count", "How many addresses of other kinds."),
      refreshedAt: field("time", "When it was fetched."),
    },
  }),
];
