import { sql } from "drizzle-orm";
import { index, pgTable, text, uniqueIndex } from "drizzle-orm/pg-core";
import { field } from "../../core/inventory/declarations.ts";
import { declareTable } from "../declare.ts";
import { hex, instant, pico, wholeNumber } from "./columns.ts";

export const SCOPE = field("operator_setting", "The chain's id, the token and the treasury.");

export const chainCursors = pgTable("chain_cursors", {
  scope: text("scope").primaryKey(),
  /** Each reading of the chain takes the next, so that of two at once only one commits. */
  turn: wholeNumber("turn").notNull().default(0),
  startBlock: wholeNumber("start_block").notNull(),
  openingPico: pico("opening_pico").notNull(),
  block: wholeNumber("block").notNull(),
  blockHash: hex("block_hash").notNull(),
  headBlock: wholeNumber("head_block").notNull(),
  headPico: pico("head_pico"),
  checkedAt: instant("checked_at").notNull(),
});

export const transfers = pgTable(
  "transfers",
  {
    id: text("id").primaryKey(),
    scope: text("scope").notNull(),
    direction: text("direction", { enum: ["in", "out"] }).notNull(),
    wallet: hex("wallet").notNull(),
    amountPico: pico("amount_pico").notNull(),
    txHash: hex("tx_hash").notNull(),
    logIndex: wholeNumber("log_index").notNull(),
    block: wholeNumber("block").notNull(),
    blockHash: hex("block_hash").notNull(),
    status: text("status", { enum: ["pending", "final", "orphaned"] }).notNull(),
  },
  (table) => [
    index("transfers_by_block").on(table.scope, table.block),
    index("transfers_pending").on(table.scope).where(sql`${table.status} = 'pending'`),
    index("transfers_out").on(table.txHash).where(sql`${table.direction} = 'out'`),
  ],
);

export const TRANSACTION_STATUSES = ["signed", "succeeded", "reverted", "displaced", "void"] as const;

/** Written before anything is broadcast. A void row takes an id, so that nothing can be signed under it. */
export const transactions = pgTable(
  "transactions",
  {
    id: text("id").primaryKey(),
    chainId: wholeNumber("chain_id"),
    sender: hex("sender"),
    nonce: wholeNumber("nonce"),
    hash: hex("hash"),
    signed: hex("signed"),
    status: text("status", { enum: TRANSACTION_STATUSES }).notNull(),
    createdAt: instant("created_at").notNull(),
  },
  (table) => [
    uniqueIndex("transactions_one_a_nonce").on(table.chainId, table.sender, table.nonce),
    index("transactions_open")
      .on(table.chainId, table.sender, table.nonce)
      .where(sql`${table.status} in ('signed', 'displaced')`),
  ],
);

export const CHAIN_TABLES = [
  declareTable(chainCursors, {
    holds: "How far the chain has been read.",
    grain: "unrelated",
    retention: [{ kind: "keep" }],
    columns: {
      scope: SCOPE,
      turn: field("count", "How many times it has been read."),
      startBlock: field("count", "The newest block when the gateway first looked, after which it reads."),
      openingPico: field("amount", "What the treasury held then."),
      block: field("count", "The last final block that has been read."),
      blockHash: field("hash", "Its hash."),
      headBlock: field("count", "The last block that has been read, final or not."),
      headPico: field("amount", "What the treasury held in that block, if it was the chain's newest."),
      checkedAt: field("time", "When the last reading began."),
    },
  }),
  declareTable(transfers, {
    holds: "Each transfer of the token into or out of the treasury. All of it is public on the chain.",
    grain: "per_call",
    retention: [{ kind: "keep" }],
    columns: {
      id: field("hash", "A digest of its authorization, or of its place in its transaction."),
      scope: SCOPE,
      direction: field("code", "In or out."),
      wallet: field("identifier", "The other wallet."),
      amountPico: field("amount", "How much."),
      txHash: field("hash", "Its transaction."),
      logIndex: field("count", "Its place in its block."),
      block: field("count", "That block's number."),
      blockHash: field("hash", "That block's hash."),
      status: field("code", "Pending, final, or orphaned by a reorganisation."),
    },
  }),
  declareTable(transactions, {
    holds: "Each transaction that the gateway has signed.",
    grain: "per_call",
    retention: [{ kind: "keep" }],
    columns: {
      id: field("identifier", "The id of the payment, payout or anchor that it is for."),
      chainId: field("count", "The chain."),
      sender: field("identifier", "The gateway's wallet that signed it."),
      nonce: field("count", "Its place among that wallet's transactions."),
      hash: field("hash", "Its hash."),
      signed: field("record", "Its bytes.", {
        review:
          "What is broadcast to the chain: wallets, an amount or a root, and signatures. It holds no key, and can do only the one thing.",
      }),
      status: field("code", "Signed, succeeded, reverted, displaced by another with its nonce, or void."),
      createdAt: field("time", "When it was signed."),
    },
  }),
];
