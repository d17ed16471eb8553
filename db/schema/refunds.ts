import { sql } from "drizzle-orm";
import { boolean, check, index, pgTable, text } from "drizzle-orm/pg-core";
import { field } from "../../core/inventory/declarations.ts";
import { REFUND_RULES } from "../../core/refunds/rules.ts";
import { declareTable } from "../declare.ts";
import { instant, pico } from "./columns.ts";

/** A trigger queues each receipt for an anchor. */
export const refunds = pgTable(
  "refunds",
  {
    id: text("id").primaryKey(),
    callId: text("call_id").notNull().unique(),
    accountId: text("account_id").notNull(),
    keyHash: text("key_hash").notNull(),
    rule: text("rule", { enum: REFUND_RULES }).notNull(),
    provider: text("provider"),
    chargedPico: pico("charged_pico").notNull(),
    amountPico: pico("amount_pico").notNull(),
    receipt: text("receipt"),
    isOwedOnChain: boolean("is_owed_on_chain").notNull(),
    payoutId: text("payout_id"),
    createdAt: instant("created_at").notNull(),
  },
  (table) => [
    index("refunds_by_account").on(table.accountId, table.id),
    index("refunds_to_issue").on(table.id).where(sql`${table.receipt} is null`),
    index("refunds_to_pay").on(table.id).where(sql`${table.isOwedOnChain}`),
    check(
      "refunds_within_charge",
      sql`${table.amountPico} > 0 and ${table.amountPico} <= ${table.chargedPico}`,
    ),
  ],
);

export const refundsDeclaration = declareTable(refunds, {
  holds: "The refund of each call that met a make-good rule.",
  grain: "per_call",
  retention: [{ kind: "keep" }],
  columns: {
    id: field("identifier", "Its id, which is made from the call's."),
    callId: field("identifier", "The call."),
    accountId: field("identifier", "The account that paid."),
    keyHash: field("hash", "The SHA-256 of the API key that made the call, or the word x402."),
    rule: field("code", "The rule that it met."),
    provider: field("identifier", "The provider at fault, if one was."),
    chargedPico: field("amount", "What the call was charged, or what was paid for one that was not served."),
    amountPico: field("amount", "What is given back."),
    receipt: field("record", "The signed receipt.", { review: "A JWS of this row's ids, rule and amounts." }),
    isOwedOnChain: field("code", "Whether it is waiting to be sent to the wallet that paid for the call."),
    payoutId: field("identifier", "The payout that sends it."),
    createdAt: field("time", "When the rule was met."),
  },
});
