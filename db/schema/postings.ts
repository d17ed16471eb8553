import { sql } from "drizzle-orm";
import { boolean, index, pgTable, text } from "drizzle-orm/pg-core";
import { POSTING_KINDS } from "../../core/account/postings.ts";
import { field } from "../../core/inventory/declarations.ts";
import { declareTable } from "../declare.ts";
import { hex, instant, pico } from "./columns.ts";

/** core/account/postings.ts says how these work. Only the account's shipments write `postedPico`. */
export const postings = pgTable(
  "postings",
  {
    id: text("id").primaryKey(),
    accountId: text("account_id").notNull(),
    kind: text("kind", { enum: POSTING_KINDS }).notNull(),
    wallet: hex("wallet"),
    targetPico: pico("target_pico").notNull(),
    postedPico: pico("posted_pico").notNull().default(sql`0`),
    isFinal: boolean("is_final").notNull().default(true),
    createdAt: instant("created_at").notNull(),
  },
  (table) => [
    index("postings_by_account").on(table.accountId, table.createdAt, table.id),
    index("postings_due").on(table.accountId).where(sql`${table.targetPico} <> ${table.postedPico}`),
  ],
);

export const postingsDeclaration = declareTable(postings, {
  holds:
    "How far each deposit, payment, refund and withdrawal should have moved a balance, and how far it has.",
  grain: "per_call",
  retention: [{ kind: "keep" }],
  columns: {
    id: field("identifier", "The id of the transfer, refund or payout."),
    accountId: field("identifier", "The account."),
    kind: field("code", "Deposit, payment, refund, withdrawal or gas."),
    wallet: field("identifier", "The wallet that the money came from or goes to."),
    targetPico: field("amount", "What it should come to."),
    postedPico: field("amount", "The sum of its lines in the ledger."),
    isFinal: field("code", "False while a reorganisation of the chain could undo it."),
    createdAt: field("time", "When it was first recorded."),
  },
});
