import { index, pgTable, primaryKey, text } from "drizzle-orm/pg-core";
import { field } from "../../core/inventory/declarations.ts";
import { CODE_LIFE_MS, IDLE_KEY_LIFE_MS } from "../../core/telegram/limits.ts";
import { DAY_MS } from "../../core/time.ts";
import { declareTable } from "../declare.ts";
import { instant, wholeNumber } from "./columns.ts";
import { noticeDestinations } from "./notices.ts";

const PERSON = field(
  "hash",
  "A keyed digest of a Telegram user's id, which is personal data, since the gateway can tell whose it is.",
);
const ACTOR = field("identifier", "The member's id, or the key's hash, that the link stands for.");

export const telegramCodes = pgTable("telegram_codes", {
  actor: text("actor").primaryKey(),
  accountId: text("account_id").notNull(),
  codeHash: text("code_hash").notNull().unique(),
  createdAt: instant("created_at").notNull(),
});

const codesDeclaration = declareTable(telegramCodes, {
  holds: "The codes that can link a Telegram chat. Using one deletes it.",
  grain: "unrelated",
  retention: [{ kind: "delete", from: telegramCodes.createdAt, after: CODE_LIFE_MS }],
  columns: {
    actor: ACTOR,
    accountId: field("identifier", "Its account."),
    codeHash: field("hash", "The SHA-256 of the code."),
    createdAt: field("time", "When it was made."),
  },
});

export const telegramLinks = pgTable("telegram_links", {
  id: text("id")
    .primaryKey()
    .references(() => noticeDestinations.id, { onDelete: "cascade" }),
  person: text("person").notNull().unique(),
  actor: text("actor").notNull(),
  teamId: text("team_id"),
});

const linksDeclaration = declareTable(telegramLinks, {
  holds:
    "The Telegram chats that are linked to accounts. The user's id itself is sealed, in notice_destinations.",
  grain: "unrelated",
  retention: [{ kind: "keep", until: "it is unlinked, or a notice finds that its key or member has gone" }],
  columns: {
    id: field("identifier", "Its row in notice_destinations."),
    person: PERSON,
    actor: ACTOR,
    teamId: field("identifier", "That member's or key's team, if any."),
  },
});

export const telegramApprovals = pgTable(
  "telegram_approvals",
  {
    linkId: text("link_id")
      .notNull()
      .references(() => telegramLinks.id, { onDelete: "cascade" }),
    approvalId: text("approval_id").notNull(),
    messageId: wholeNumber("message_id").notNull(),
    sentAt: instant("sent_at").notNull(),
  },
  (table) => [
    primaryKey({ columns: [table.linkId, table.approvalId, table.messageId] }),
    index("telegram_approvals_by_age").on(table.sentAt),
  ],
);

const approvalsDeclaration = declareTable(telegramApprovals, {
  holds:
    "Which Telegram messages have an approval's buttons, so that they can be updated once it is decided.",
  grain: "per_call",
  retention: [{ kind: "delete", from: telegramApprovals.sentAt, after: DAY_MS }],
  columns: {
    linkId: field("identifier", "The link."),
    approvalId: field("identifier", "The approval."),
    messageId: field("count", "The message's number in its chat.", {
      review: "A number that Telegram gave.",
    }),
    sentAt: field("time", "When it was sent."),
  },
});

export const telegramChats = pgTable("telegram_chats", {
  person: text("person").primaryKey(),
  sealedKey: text("sealed_key").notNull(),
  model: text("model"),
  usedOn: instant("used_on").notNull(),
});

const chatsDeclaration = declareTable(telegramChats, {
  holds: "What Telegram users talk to models with, until they send /forget. No message is kept.",
  grain: "unrelated",
  retention: [{ kind: "delete", from: telegramChats.usedOn, after: IDLE_KEY_LIFE_MS }],
  columns: {
    person: PERSON,
    sealedKey: field("sealed_secret", "The API key that they gave, under APP_SECRET."),
    model: field("identifier", "The catalogue's name for the model that they chose."),
    usedOn: field("time", "The day on which it was last used."),
  },
});

export const TELEGRAM_SEALED = {
  telegram_key: { column: telegramChats.sealedKey, row: telegramChats.person, id: telegramChats.person },
};

export const TELEGRAM_TABLES = [codesDeclaration, linksDeclaration, approvalsDeclaration, chatsDeclaration];
