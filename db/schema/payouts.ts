import { sql } from "drizzle-orm";
import { index, pgTable, text } from "drizzle-orm/pg-core";
import { field } from "../../core/inventory/declarations.ts";
import { declareTable } from "../declare.ts";
import { SCOPE } from "./chain.ts";
import { hex, instant, pico } from "./columns.ts";

export const PAYOUT_PURPOSES = ["withdrawal", "refund", "provider", "royalty"] as const;

/** `funding` waits for its account's balance, which may leave it `refused`. The last two give that back. */
export const PAYOUT_STATUSES = [
  "funding",
  "refused",
  "queued",
  "sent",
  "paid",
  "failed",
  "cancelled",
] as const;

export const PAYOUT_DELAYS = [
  "sanctioned",
  "no_sanctions_list",
  "no_key",
  "fee_above_cap",
  "no_gas",
  "would_fail",
  "displaced",
  "restored",
] as const;

export const payouts = pgTable(
  "payouts",
  {
    id: text("id").primaryKey(),
    scope: text("scope").notNull(),
    purpose: text("purpose", { enum: PAYOUT_PURPOSES }).notNull(),
    accountId: text("account_id"),
    wallet: hex("wallet").notNull(),
    amountPico: pico("amount_pico").notNull(),
    status: text("status", { enum: PAYOUT_STATUSES }).notNull(),
    delay: text("delay", { enum: PAYOUT_DELAYS }),
    txHash: hex("tx_hash"),
    createdAt: instant("created_at").notNull(),
  },
  (table) => [
    index("payouts_by_account").on(table.accountId, table.createdAt, table.id),
    index("payouts_by_age").on(table.createdAt, table.id),
    index("payouts_open").on(table.id).where(sql`${table.status} in ('funding', 'queued', 'sent')`),
  ],
);

export const payoutsDeclaration = declareTable(payouts, {
  holds: "Each payment out of the treasury.",
  grain: "unrelated",
  retention: [{ kind: "keep" }],
  columns: {
    id: field("identifier", "Its id."),
    scope: SCOPE,
    purpose: field("code", "A withdrawal, refunds, or what a provider or a model's creator has earned."),
    accountId: field("identifier", "The account whose balance it comes out of, if any."),
    wallet: field("identifier", "The wallet that it goes to."),
    amountPico: field("amount", "How much."),
    status: field("code", "How far it has got."),
    delay: field("code", "Why it is waiting."),
    txHash: field("hash", "Its transaction."),
    createdAt: field("time", "When it was ordered."),
  },
});
