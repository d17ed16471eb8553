import { sql } from "drizzle-orm";
import { check, index, pgTable, primaryKey, text, uniqueIndex } from "drizzle-orm/pg-core";
import { POSTING_KINDS } from "../../core/account/postings.ts";
import { field } from "../../core/inventory/declarations.ts";
import { declareTable } from "../declare.ts";
import { instant, pico, wholeNumber } from "./columns.ts";

export const accounts = pgTable(
  "accounts",
  {
    id: text("id").primaryKey(),
    name: text("name"),
    balancePico: pico("balance_pico").notNull().default(sql`0`),
    journalSeq: wholeNumber("journal_seq").notNull().default(0),
    settingsVersion: wholeNumber("settings_version").notNull().default(0),
    createdAt: instant("created_at").notNull(),
  },
  (table) => [check("accounts_balance_not_negative", sql`${table.balancePico} >= 0`)],
);

export const accountsDeclaration = declareTable(accounts, {
  holds: "The accounts, each with its balance, and the pools in which blind tokens are spent.",
  grain: "unrelated",
  retention: [{ kind: "keep" }],
  columns: {
    id: field("identifier", "A random id, a keyed digest of a wallet, or a pool's name."),
    name: field("operator_setting", "The name that the operator gave the account, if any."),
    balancePico: field("amount", "The sum of the account's ledger.", { grain: "summed" }),
    journalSeq: field("count", "How many of the account's changes have reached Postgres.", {
      grain: "summed",
    }),
    settingsVersion: field("count", "How many times the account's settings have changed."),
    createdAt: field("time", "When the account was opened."),
  },
});

export const LEDGER_KINDS = [
  "credit",
  "adjustment",
  "charge",
  "purchase",
  "redemption",
  ...POSTING_KINDS,
  "reversal",
] as const;

/** Append-only, and the only thing that moves `accounts.balance_pico`: triggers see to both. */
export const ledger = pgTable(
  "ledger",
  {
    accountId: text("account_id")
      .notNull()
      .references(() => accounts.id),
    seq: wholeNumber("seq").notNull(),
    kind: text("kind", { enum: LEDGER_KINDS }).notNull(),
    amountPico: pico("amount_pico").notNull(),
    reference: text("reference"),
    generationId: text("generation_id"),
    keyHash: text("key_hash"),
    byokPico: pico("byok_pico"),
    createdAt: instant("created_at").notNull(),
    project: text("project"),
    postingId: text("posting_id"),
  },
  (table) => [
    primaryKey({ columns: [table.accountId, table.seq] }),
    index("ledger_by_time").on(table.accountId, table.createdAt, table.seq),
    index("ledger_purchases").on(table.accountId).where(sql`${table.kind} = 'purchase'`),
    index("ledger_by_posting").on(table.postingId).where(sql`${table.postingId} is not null`),
    uniqueIndex("ledger_one_charge_a_call").on(table.generationId),
    uniqueIndex("ledger_one_movement_a_reference")
      .on(table.accountId, table.reference)
      .where(sql`${table.reference} is not null`),
    check(
      "ledger_kind_fits",
      sql`case ${table.kind}
        when 'charge' then ${table.amountPico} <= 0 and ${table.generationId} is not null
        when 'credit' then ${table.amountPico} > 0 and ${table.reference} is not null
        when 'adjustment' then ${table.reference} is not null
        when 'purchase' then ${table.amountPico} < 0 and ${table.keyHash} is not null
        when 'redemption' then ${table.amountPico} >= 0 and starts_with(${table.accountId}, 'pool_')
        else ${table.postingId} is not null and case
          when ${table.kind} in ('deposit', 'payment', 'refund') then ${table.amountPico} > 0
          when ${table.kind} in ('withdrawal', 'gas') then ${table.amountPico} < 0
          else ${table.kind} = 'reversal' end end`,
    ),
  ],
);

export const ledgerDeclaration = declareTable(ledger, {
  holds:
    "Every movement of money: credits, adjustments, deposits, refunds, withdrawals, purchases of blind tokens, and one charge for each served call.",
  grain: "per_call",
  retention: [{ kind: "keep" }],
  columns: {
    accountId: field("identifier", "The account whose balance moved."),
    seq: field("count", "The movement's place among the account's changes."),
    kind: field(
      "code",
      "What moved it, such as a credit, a charge, a deposit, or the redemption of tokens in a pool.",
    ),
    amountPico: field("amount", "How much the balance moved."),
    reference: field("operator_setting", "The operator's reference for a credit or adjustment.", {
      grain: "unrelated",
    }),
    generationId: field("identifier", "The call that a charge is for."),
    keyHash: field("hash", "The SHA-256 of the API key that made that call or purchase."),
    byokPico: field("amount", "That call's list price, if its provider billed it to the account's own key."),
    createdAt: field("time", "When the balance moved."),
    project: field(
      "caller_setting",
      "The project of that call or purchase, from X-Waybill-Project or its key.",
    ),
    postingId: field("identifier", "The deposit, payment, refund or withdrawal that it is a part of."),
  },
});
