import { sql } from "drizzle-orm";
import { index, integer, jsonb, pgTable, primaryKey, text } from "drizzle-orm/pg-core";
import { field } from "../../core/inventory/declarations.ts";
import { DAY_MS } from "../../core/time.ts";
import { WIPED_AFTER_MS } from "../../core/tokens/epochs.ts";
import { type DeclaredTable, declareTable } from "../declare.ts";
import { instant, pico, wholeNumber } from "./columns.ts";

export const tokenKeys = pgTable("token_keys", {
  epoch: integer("epoch").primaryKey(),
  publicKeys: jsonb("public_keys").$type<string[]>().notNull(),
  sealedKeys: text("sealed_keys"),
  issuesUntil: instant("issues_until").notNull(),
});

/** `waybill restore` moves every row of `token_keys` here, since it cannot know which tokens have been spent. */
export const tokenVoids = pgTable(
  "token_voids",
  {
    epoch: integer("epoch").notNull(),
    voidedAt: instant("voided_at").notNull(),
    publicKeys: jsonb("public_keys").$type<string[]>().notNull(),
    voidedPico: pico("voided_pico").notNull(),
  },
  (table) => [primaryKey({ columns: [table.epoch, table.voidedAt] })],
);

export const tokenSales = pgTable(
  "token_sales",
  {
    accountId: text("account_id").notNull(),
    digest: text("digest").notNull(),
    issuesUntil: instant("issues_until").notNull(),
  },
  (table) => [
    primaryKey({ columns: [table.accountId, table.digest] }),
    index("token_sales_by_age").on(table.issuesUntil),
  ],
);

/** A Till's claim is final if its id is here, so a row must outlast the tokens that it took. */
export const tokenSpends = pgTable(
  "token_spends",
  {
    id: text("id").primaryKey(),
    setId: text("set_id").notNull(),
    signatures: jsonb("signatures").$type<(string | null)[]>().notNull(),
    redeemsUntil: instant("redeems_until").notNull(),
  },
  (table) => [
    index("token_spends_by_set").on(table.setId),
    index("token_spends_by_age").on(table.redeemsUntil),
  ],
);

/** For each account, since its shipments take turns and so no two wait for one row. */
export const tokenFlows = pgTable(
  "token_flows",
  {
    accountId: text("account_id").notNull(),
    epoch: integer("epoch").notNull(),
    issuedPico: pico("issued_pico").notNull(),
    redeemedPico: pico("redeemed_pico").notNull(),
    roundedPico: pico("rounded_pico").notNull(),
    seq: wholeNumber("seq").notNull(),
  },
  (table) => [primaryKey({ columns: [table.accountId, table.epoch] })],
);

export const TOKEN_TABLES: DeclaredTable[] = [
  declareTable(tokenKeys, {
    holds: "The keys that sign blind tokens: a row for each week. Their public halves are kept.",
    grain: "unrelated",
    retention: [
      { kind: "destroy_key", key: tokenKeys.sealedKeys, from: tokenKeys.issuesUntil, after: WIPED_AFTER_MS },
    ],
    columns: {
      epoch: field("count", "The week's number."),
      publicKeys: field("public_key", "An RSA public key for each denomination.", {
        review: "A list of keys that the gateway made.",
      }),
      sealedKeys: field("sealed_secret", "Their private keys, sealed under APP_SECRET."),
      issuesUntil: field("time", "The end of the week."),
    },
  }),
  declareTable(tokenVoids, {
    holds: "The keys of blind tokens that a restore from a backup has made void.",
    grain: "summed",
    retention: [{ kind: "keep" }],
    columns: {
      epoch: field("count", "The week's number."),
      voidedAt: field("time", "When the backup was restored."),
      publicKeys: field("public_key", "An RSA public key for each denomination.", {
        review: "A list of keys that the gateway made.",
      }),
      voidedPico: field("amount", "The value of their tokens that the backup had as unspent."),
    },
  }),
  declareTable(tokenSales, {
    holds: "The blinded requests that each account has paid for, so that none is charged twice.",
    grain: "unrelated",
    // Longer than their keys can sign, whatever the difference between two clocks.
    retention: [{ kind: "delete", from: tokenSales.issuesUntil, after: WIPED_AFTER_MS + DAY_MS }],
    columns: {
      accountId: field("identifier", "The account that paid."),
      digest: field("hash", "A digest of the blinded request, which says nothing about its token."),
      issuesUntil: field("time", "The end of its key's week."),
    },
  }),
  declareTable(tokenSpends, {
    holds: "Each set of blind tokens that was spent or exchanged, with its change.",
    grain: "per_call",
    retention: [{ kind: "delete", from: tokenSpends.redeemsUntil, after: DAY_MS }],
    columns: {
      id: field("identifier", "The id of the call, or of the exchange."),
      setId: field("hash", "A digest of the tokens."),
      signatures: field("record", "The change, which only the wallet that asked for it can use.", {
        review:
          "RSA signatures of numbers that the caller chose, or null. A wallet's blinded requests are random, and say nothing about the tokens that they become.",
      }),
      redeemsUntil: field("time", "When both the tokens and their change have expired."),
    },
  }),
  declareTable(tokenFlows, {
    holds:
      "The value of the blind tokens that each account has bought, and that each pool has handled, by week.",
    grain: "summed",
    retention: [{ kind: "keep" }],
    columns: {
      accountId: field("identifier", "The account or the pool."),
      epoch: field("count", "The week of the tokens' keys."),
      issuedPico: field("amount", "The value that was sold, or given as change."),
      redeemedPico: field("amount", "The value that was handed in."),
      roundedPico: field("amount", "The value that was neither charged nor given back."),
      seq: field("count", "The last of the account's changes that these sums include."),
    },
  }),
];

const EPOCH = sql`${tokenKeys.epoch}::text`;

export const TOKEN_SEALED = { token_keys: { column: tokenKeys.sealedKeys, row: EPOCH, id: EPOCH } };
