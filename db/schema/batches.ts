import { sql } from "drizzle-orm";
import { boolean, index, integer, pgTable, text } from "drizzle-orm/pg-core";
import { ENDPOINTS, STATUSES } from "../../core/batches/batch.ts";
import { CLAIM_LIFETIME_MS } from "../../core/idempotency/rules.ts";
import { field } from "../../core/inventory/declarations.ts";
import { DAY_MS } from "../../core/time.ts";
import { declareTable } from "../declare.ts";
import { accounts } from "./accounts.ts";
import { instant, pico, wholeNumber } from "./columns.ts";

/** A batch's object is the writer of its row, which is for lists, the backstop and the record. */
export const batches = pgTable(
  "batches",
  {
    id: text("id").primaryKey(),
    accountId: text("account_id")
      .notNull()
      .references(() => accounts.id),
    keyHash: text("key_hash").notNull(),
    status: text("status", { enum: STATUSES }).notNull(),
    uploadedAt: instant("uploaded_at").notNull(),
    fileBytes: wholeNumber("file_bytes").notNull(),
    endpoint: text("endpoint", { enum: ENDPOINTS }),
    createdAt: instant("created_at"),
    cancellingAt: instant("cancelling_at"),
    endedAt: instant("ended_at"),
    keptUntil: instant("kept_until").notNull(),
    isPurged: boolean("is_purged").notNull().default(false),
    discountBps: integer("discount_bps").notNull(),
    total: integer("total").notNull(),
    completed: integer("completed").notNull(),
    failed: integer("failed").notNull(),
    costPico: pico("cost_pico").notNull(),
    outputBytes: wholeNumber("served_bytes").notNull(),
    errorsBytes: wholeNumber("failed_bytes").notNull(),
    claim: text("claim").unique(),
    fingerprint: text("fingerprint"),
    claimedAt: instant("claimed_at"),
  },
  (table) => [
    index("batches_by_account").on(table.accountId, table.createdAt, table.id),
    index("batches_with_content").on(table.accountId, table.id).where(sql`not ${table.isPurged}`),
    index("batches_by_expiry").on(table.keptUntil),
    index("batches_by_claim_age").on(table.claimedAt),
  ],
);

const batchesDeclaration = declareTable(batches, {
  holds:
    "The counts, state and cost of each batch, and of each file that waits to become one. A file that is never used loses its row with its content.",
  grain: "summed",
  retention: [
    { kind: "delete", from: batches.keptUntil, after: 30 * DAY_MS },
    {
      kind: "empty",
      columns: [batches.claim, batches.fingerprint, batches.claimedAt],
      from: batches.claimedAt,
      after: CLAIM_LIFETIME_MS,
    },
  ],
  columns: {
    id: field(
      "identifier",
      "A time and a random number, from which the ids of the batch and its files are made.",
    ),
    accountId: field("identifier", "The account that pays."),
    keyHash: field("hash", "The API key that sent it, which alone can read its content."),
    status: field("code", "How far it has come."),
    uploadedAt: field("time", "When its file began to arrive."),
    fileBytes: field("count", "The size of that file."),
    endpoint: field("code", "Whether its lines are chats or embeddings."),
    createdAt: field("time", "When the batch was made."),
    cancellingAt: field("time", "When its sender cancelled it."),
    endedAt: field("time", "When its last line ended."),
    keptUntil: field("time", "When the last of its content goes."),
    isPurged: field("code", "Whether its object has been emptied."),
    discountBps: field("operator_setting", "BATCH_DISCOUNT_BPS when it was made."),
    total: field("count", "Its lines."),
    completed: field("count", "The lines that were served."),
    failed: field("count", "The lines that ended without a charge."),
    costPico: field("amount", "What its lines were charged."),
    outputBytes: field("count", "The size of its output file."),
    errorsBytes: field("count", "The size of its error file."),
    claim: field(
      "hash",
      "A digest of its Idempotency-Key, keyed with the sender's API key, which we do not keep.",
    ),
    fingerprint: field("hash", "A digest of the request that had that key, keyed in the same way."),
    claimedAt: field("time", "When that request came."),
  },
});

export const BATCH_TABLES = [batchesDeclaration];
