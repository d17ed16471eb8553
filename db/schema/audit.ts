import { sql } from "drizzle-orm";
import { index, jsonb, pgTable, primaryKey, text } from "drizzle-orm/pg-core";
import { AUDIT_ACTIONS, type Details } from "../../core/audit/events.ts";
import { field } from "../../core/inventory/declarations.ts";
import { declareTable } from "../declare.ts";
import { instant, wholeNumber } from "./columns.ts";

/** Written by the SQL function `audit_append`. Triggers refuse an update, and any delete but the purge. */
export const audit = pgTable(
  "audit",
  {
    chain: text("chain").notNull(),
    seq: wholeNumber("seq").notNull(),
    at: instant("at").notNull(),
    actor: text("actor").notNull(),
    action: text("action", { enum: AUDIT_ACTIONS }).notNull(),
    subject: text("subject").notNull(),
    details: jsonb("details").$type<Details>().notNull(),
    hash: text("hash").notNull(),
  },
  (table) => [
    primaryKey({ columns: [table.chain, table.seq] }),
    index("audit_by_age").on(table.at, table.chain, table.seq),
  ],
);

export const auditDeclaration = declareTable(audit, {
  holds:
    "Every change to keys, credit, providers and settings, as a hash chain for each account and each team, and one for the operator.",
  grain: "unrelated",
  retention: [{ kind: "purge_chain", from: audit.at, after: "AUDIT_RETENTION" }],
  columns: {
    chain: field("identifier", "The id of the account or the team, or the word operator."),
    seq: field("count", "The entry's place in its chain."),
    at: field("time", "When the change was made."),
    actor: field(
      "identifier",
      "The operator, a job, a member, a wallet, or the SHA-256 of the key that made the change.",
    ),
    action: field("code", "What kind of change it was."),
    subject: field(
      "identifier",
      "The id of what was changed, which for a project, a route or a preset is its name.",
    ),
    details: field("record", "Amounts, counts, and the names of the fields that changed.", {
      review:
        "Built from fixed codes and numbers. No name, reference, URL or key that anyone typed is copied in.",
    }),
    hash: field("hash", "The SHA-256 of this entry and of the hash before it."),
  },
});

export const auditChains = pgTable(
  "audit_chains",
  {
    chain: text("chain").primaryKey(),
    headSeq: wholeNumber("head_seq").notNull(),
    headHash: text("head_hash").notNull(),
    headAt: instant("head_at").notNull(),
    journalSeq: wholeNumber("journal_seq").notNull(),
    checkpointSeq: wholeNumber("checkpoint_seq").notNull(),
    checkpointHash: text("checkpoint_hash").notNull(),
    loggedSeq: wholeNumber("logged_seq").notNull().default(0),
  },
  (table) => [
    index("audit_chains_unlogged").on(table.headAt).where(sql`${table.headSeq} > ${table.loggedSeq}`),
  ],
);

export const auditChainsDeclaration = declareTable(auditChains, {
  holds: "The two ends of each audit chain, and of each agent's record.",
  grain: "unrelated",
  retention: [{ kind: "keep" }],
  columns: {
    chain: field(
      "identifier",
      "The id of the account or the team, the word operator, or the hash of an agent's first key.",
    ),
    headSeq: field("count", "The place of the newest entry."),
    headHash: field("hash", "The hash of the newest entry."),
    headAt: field("time", "The time of the newest entry."),
    journalSeq: field(
      "count",
      "The last of the account's changes to be audited, so that none is audited twice.",
    ),
    checkpointSeq: field("count", "The place of the last entry that was purged."),
    checkpointHash: field("hash", "The hash of that entry, from which the rest verifies."),
    loggedSeq: field("count", "The place of the last head that was entered in the transparency log."),
  },
});
