import { sql } from "drizzle-orm";
import { boolean, index, pgTable, text, uniqueIndex } from "drizzle-orm/pg-core";
import { field } from "../../core/inventory/declarations.ts";
import { declareTable } from "../declare.ts";
import { SCOPE } from "./chain.ts";
import { hex, instant, pico } from "./columns.ts";

/** Its key is what makes an authorization pay once. A trigger queues each receipt for an anchor. */
export const payments = pgTable(
  "payments",
  {
    id: text("id").primaryKey(),
    scope: text("scope").notNull(),
    purpose: text("purpose", { enum: ["call", "relay", "float"] }).notNull(),
    payer: hex("payer").notNull(),
    payTo: hex("pay_to").notNull(),
    amountPico: pico("amount_pico").notNull(),
    accountId: text("account_id"),
    callId: text("call_id"),
    status: text("status", { enum: ["claimed", "settled", "failed"] }).notNull(),
    txHash: hex("tx_hash"),
    receipt: text("receipt"),
    isClosed: boolean("is_closed").notNull().default(false),
    wasPending: boolean("was_pending").notNull().default(false),
    createdAt: instant("created_at").notNull(),
  },
  (table) => [
    uniqueIndex("payments_one_a_call").on(table.callId),
    index("payments_claimed").on(table.id).where(sql`${table.status} = 'claimed'`),
    index("payments_open_calls")
      .on(table.id)
      .where(sql`${table.callId} is not null and not ${table.isClosed}`),
  ],
);

export const paymentsDeclaration = declareTable(payments, {
  holds:
    "Each x402 authorization that was accepted, for a call or for a seller. It joins a call to the wallet that paid for it.",
  grain: "per_call",
  retention: [{ kind: "keep" }],
  columns: {
    id: field("hash", "A digest of the payer and the authorization's nonce."),
    scope: SCOPE,
    purpose: field("code", "A call here, a seller's payment, or a seller's gas float."),
    payer: field("identifier", "The wallet that signed it."),
    payTo: field("identifier", "The wallet that it pays."),
    amountPico: field("amount", "How much."),
    accountId: field("identifier", "The account that it is credited to, if it pays the treasury."),
    callId: field("identifier", "The call that it pays for."),
    status: field("code", "Claimed, settled or failed."),
    txHash: field("hash", "The transaction that carries it."),
    receipt: field("record", "The settlement's signed receipt.", {
      review: "A JWS of this row's id, amount, recipient and transaction, with the network and the token.",
    }),
    isClosed: field(
      "code",
      "Whether its call is known to be served or refunded, or its seller has been told of it.",
    ),
    wasPending: field("code", "Whether its seller was left without an outcome, and may ask again."),
    createdAt: field("time", "When it was accepted."),
  },
});
