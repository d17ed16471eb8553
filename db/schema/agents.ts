import { sql } from "drizzle-orm";
import { index, jsonb, pgTable, primaryKey, text } from "drizzle-orm/pg-core";
import type { Stop } from "../../core/agents/agent.ts";
import { RULE_SOURCES } from "../../core/agents/changes.ts";
import type { Rulebook } from "../../core/agents/rulebook.ts";
import { field } from "../../core/inventory/declarations.ts";
import { DAY_MS } from "../../core/time.ts";
import { declareTable } from "../declare.ts";
import { accounts } from "./accounts.ts";
import { instant, wholeNumber } from "./columns.ts";

// Like api_keys, the first two are the record of what Account objects hold. Nothing is decided on their word.

/** A row outlives its subject for a while, so that a shipment that comes twice cannot bring it back. */
const AFTERLIFE_MS = 30 * DAY_MS;

const ownership = () => ({
  accountId: text("account_id")
    .notNull()
    .references(() => accounts.id),
  seq: wholeNumber("seq").notNull(),
});

const OWNERSHIP = {
  accountId: field("identifier", "The account that owns it."),
  seq: field("count", "The place of the row's last change among the account's changes."),
};

const RULES = {
  rulebook: field("caller_setting", "The rules.", {
    review:
      "JSON of a strict schema: amounts, counts, hours, and patterns for the names of models, tools, actions and targets. It is written only by its owner, and never by a call.",
  }),
  sha256: field("hash", "The SHA-256 of the rules."),
};

export const agents = pgTable(
  "agents",
  {
    line: text("line").primaryKey(),
    ...ownership(),
    teamId: text("team_id"),
    rulebook: jsonb("rulebook").$type<Rulebook>(),
    sha256: text("sha256"),
    playbookId: text("playbook_id"),
    stop: jsonb("stop").$type<Stop>(),
    approvers: jsonb("approvers").$type<string[]>(),
    quietAfterHours: wholeNumber("quiet_after_hours"),
    deletedAt: instant("deleted_at"),
  },
  (table) => [
    index("agents_by_account").on(table.accountId),
    index("agents_deleted").on(table.deletedAt).where(sql`${table.deletedAt} is not null`),
  ],
);

const agentsDeclaration = declareTable(agents, {
  holds: "The rulebook and the stop of each key that has had either.",
  grain: "unrelated",
  retention: [{ kind: "delete", from: agents.deletedAt, after: AFTERLIFE_MS }],
  columns: {
    line: field("hash", "The SHA-256 of the agent's first key."),
    ...OWNERSHIP,
    teamId: field("identifier", "Its key's team, if any."),
    ...RULES,
    playbookId: field("identifier", "The playbook that it follows, if any."),
    stop: field("caller_setting", "When and why it was stopped, and until when.", {
      review: "JSON with two times, a code, and up to 160 characters that its owner gave as the reason.",
    }),
    approvers: field("identifier", "Who may approve its requests, if they were chosen.", {
      review: "A list of up to 20 members' ids and keys' hashes.",
    }),
    quietAfterHours: field("count", "How long it may be silent before its owner is told."),
    deletedAt: field("time", "When its key was deleted."),
  },
});

export const playbooks = pgTable(
  "playbooks",
  {
    id: text("id").primaryKey(),
    ...ownership(),
    teamId: text("team_id"),
    name: text("name").notNull(),
    rulebook: jsonb("rulebook").$type<Rulebook>().notNull(),
    sha256: text("sha256").notNull(),
    version: wholeNumber("version").notNull(),
    createdAt: instant("created_at").notNull(),
    updatedAt: instant("updated_at").notNull(),
    deletedAt: instant("deleted_at"),
  },
  (table) => [
    index("playbooks_by_account").on(table.accountId),
    index("playbooks_deleted").on(table.deletedAt).where(sql`${table.deletedAt} is not null`),
  ],
);

const playbooksDeclaration = declareTable(playbooks, {
  holds: "The rulebooks that several agents can follow.",
  grain: "unrelated",
  retention: [{ kind: "delete", from: playbooks.deletedAt, after: AFTERLIFE_MS }],
  columns: {
    id: field("identifier", "A random id."),
    ...OWNERSHIP,
    teamId: field("identifier", "The team that it is for, if not for all."),
    name: field("caller_setting", "The name that its owner gave it."),
    ...RULES,
    version: field("count", "How many sets of rules it has had."),
    createdAt: field("time", "When it was made."),
    updatedAt: field("time", "When it was last changed."),
    deletedAt: field("time", "When it was deleted."),
  },
});

export const rulebookVersions = pgTable(
  "rulebook_versions",
  {
    ...ownership(),
    subject: text("subject").notNull(),
    rulebook: jsonb("rulebook").$type<Rulebook>().notNull(),
    sha256: text("sha256").notNull(),
    source: text("source", { enum: RULE_SOURCES }).notNull(),
    savedBy: text("saved_by").notNull(),
    savedAt: instant("saved_at").notNull(),
    orphanedAt: instant("orphaned_at"),
  },
  (table) => [
    primaryKey({ columns: [table.accountId, table.subject, table.seq] }),
    index("rulebook_versions_orphaned").on(table.orphanedAt).where(sql`${table.orphanedAt} is not null`),
  ],
);

const rulebookVersionsDeclaration = declareTable(rulebookVersions, {
  holds: "Every rulebook that an agent or a playbook has had.",
  grain: "unrelated",
  // As long as the decisions that name them.
  retention: [{ kind: "delete", from: rulebookVersions.orphanedAt, after: 90 * DAY_MS }],
  columns: {
    ...OWNERSHIP,
    subject: field("identifier", "The playbook's id, or the SHA-256 of the agent's first key."),
    ...RULES,
    source: field("code", "How it came to be saved."),
    savedBy: field("identifier", "The member who saved it, or the SHA-256 of the key that did."),
    savedAt: field("time", "When it was saved."),
    orphanedAt: field("time", "When its key or its playbook was deleted."),
  },
});

export const AGENT_TABLES = [agentsDeclaration, playbooksDeclaration, rulebookVersionsDeclaration];
