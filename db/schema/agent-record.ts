import { sql } from "drizzle-orm";
import { index, jsonb, pgTable, primaryKey, text } from "drizzle-orm/pg-core";
import { AGENT_ACTIONS, RECORD_MS } from "../../core/agent-record/events.ts";
import type { Card } from "../../core/agent-record/profile.ts";
import type { Details } from "../../core/audit/events.ts";
import { field } from "../../core/inventory/declarations.ts";
import { declareTable } from "../declare.ts";
import { agents } from "./agents.ts";
import { instant, wholeNumber } from "./columns.ts";

/** Like `audit`, with its ends in `audit_chains`. An allowed call is only in the first two of its indexes. */
export const agentEvents = pgTable(
  "agent_events",
  {
    chain: text("chain").notNull(),
    seq: wholeNumber("seq").notNull(),
    at: instant("at").notNull(),
    actor: text("actor").notNull(),
    action: text("action", { enum: AGENT_ACTIONS }).notNull(),
    subject: text("subject").notNull(),
    details: jsonb("details").$type<Details>().notNull(),
    hash: text("hash").notNull(),
    journalSeq: wholeNumber("journal_seq"),
  },
  (table) => [
    primaryKey({ columns: [table.chain, table.seq] }),
    index("agent_events_by_age").on(table.at),
    index("agent_events_notable").on(table.chain, table.seq).where(sql`${table.action} <> 'call.allowed'`),
    index("agent_events_by_decision")
      .on(table.chain, table.subject)
      .where(sql`${table.action} like 'action.%'`),
    index("agent_events_by_digest")
      .on(table.chain, sql`(${table.details} ->> 'digest')`, table.subject)
      .where(sql`${table.action} like 'action.%'`),
  ],
);

const LINE = field("hash", "The SHA-256 of the agent's first key, which is never shown in public.");

const eventsDeclaration = declareTable(agentEvents, {
  holds: "What each agent asked for and was told, and each change to its rules, as a hash chain.",
  grain: "per_call",
  retention: [{ kind: "purge_chain", from: agentEvents.at, after: RECORD_MS }],
  columns: {
    chain: field("hash", "The word agent, and the SHA-256 of the agent's first key."),
    seq: field("count", "The event's place in its chain."),
    at: field("time", "When it happened."),
    actor: field("identifier", "The rulebook, a member, a wallet, or the SHA-256 of the key that acted."),
    action: field("code", "What kind of event it was."),
    subject: field("identifier", "The id of the call, the decision, the approval, the session or the key."),
    details: field("record", "What was judged, and the codes of the reasons.", {
      review:
        "Models' ids, a lane, amounts, counts and hashes. Of the caller's own text it has only the names of tools, if the rulebook has a rule on tools, and the name, target and digest of an action. It never has a prompt, a tool's arguments, a session's labels or the reason for a stop.",
    }),
    hash: field("hash", "The SHA-256 of this event and of the hash before it."),
    journalSeq: field("count", "Its place in the account's journal, which orders it among the charges."),
  },
});

export const trackRecords = pgTable(
  "agent_track_records",
  {
    id: text("id").primaryKey(),
    line: text("line").notNull(),
    signed: text("signed").notNull(),
    expiresAt: instant("expires_at").notNull(),
  },
  (table) => [
    index("agent_track_records_by_line").on(table.line, table.id),
    index("agent_track_records_by_expiry").on(table.expiresAt),
  ],
);

const trackRecordsDeclaration = declareTable(trackRecords, {
  holds: "The track records that owners have had signed for their agents.",
  grain: "summed",
  retention: [{ kind: "delete", from: trackRecords.expiresAt, after: 0 }],
  columns: {
    id: field("identifier", "Its time of issue and a random number."),
    line: LINE,
    signed: field("record", "The signed track record.", {
      review: "A JWS of a random pseudonym, a period, two counts, a sum, and the root of a tree of receipts.",
    }),
    expiresAt: field("time", "Seven days after it was issued."),
  },
});

export const profiles = pgTable("agent_profiles", {
  line: text("line")
    .primaryKey()
    .references(() => agents.line, { onDelete: "cascade" }),
  slug: text("slug").notNull().unique(),
  card: jsonb("card").$type<Card>().notNull(),
  certificate: text("certificate"),
  trackRecordId: text("track_record_id"),
});

const profilesDeclaration = declareTable(profiles, {
  holds: "The profiles that owners have chosen to publish for their agents.",
  grain: "unrelated",
  retention: [{ kind: "keep", until: "it is withdrawn, or its key is deleted" }],
  columns: {
    line: LINE,
    slug: field("identifier", "Its random public name."),
    card: field("caller_setting", "What its owner wrote for the public.", {
      review: "JSON with a name, a description, a homepage, tags, and the names of parts of a rulebook.",
    }),
    certificate: field("record", "The certificate that it shows, if any.", {
      review: "A JWS of a random pseudonym, two times and up to five counts.",
    }),
    trackRecordId: field("identifier", "The track record that it shows, if any."),
  },
});

export const AGENT_RECORD_TABLES = [eventsDeclaration, trackRecordsDeclaration, profilesDeclaration];
