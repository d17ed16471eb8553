import { sql } from "drizzle-orm";
import { boolean, index, jsonb, pgTable, primaryKey, text } from "drizzle-orm/pg-core";
import { field } from "../../core/inventory/declarations.ts";
import { type Attempt, DELIVERY_STATUSES } from "../../core/notices/deliveries.ts";
import { NOTICE_LIFE_MS, type Notice } from "../../core/notices/notice.ts";
import { type Choices, OUTWARD_CHANNELS } from "../../core/notices/preferences.ts";
import type { QuietHours } from "../../core/notices/quiet-hours.ts";
import type { NoticeType } from "../../core/notices/types.ts";
import { HOUR_MS } from "../../core/time.ts";
import { declareTable } from "../declare.ts";
import { accounts } from "./accounts.ts";
import { ALERT_TABLES } from "./alerts.ts";
import { instant, wholeNumber } from "./columns.ts";

const REFERENCES = {
  review:
    "Ids, codes, counts and amounts, in the fixed shape of its type. The only name in it that a customer chose is a project's.",
};

/** Written by the SQL function `notice_write`. A foreign key would lock the account after its audit chain, and deadlock. */
export const notices = pgTable(
  "notices",
  {
    id: text("id").primaryKey(),
    place: wholeNumber("place").notNull().generatedByDefaultAsIdentity(),
    accountId: text("account_id").notNull(),
    teamId: text("team_id"),
    type: text("type").$type<Notice["type"]>().notNull(),
    data: jsonb("data").$type<Notice["data"]>().notNull(),
    at: instant("at").notNull(),
    inInbox: boolean("in_inbox").notNull(),
    readBy: jsonb("read_by").$type<string[]>().notNull().default([]),
    createdAt: instant("created_at").notNull().default(sql`now()`),
  },
  (table) => [
    index("notices_in_inbox").on(table.accountId, table.place).where(sql`${table.inInbox}`),
    index("notices_by_age").on(table.createdAt),
  ],
);

const noticesDeclaration = declareTable(notices, {
  holds: "What accounts have been told: of spending, security, prices, models, schedules and incidents.",
  grain: "summed",
  retention: [{ kind: "delete", from: notices.createdAt, after: NOTICE_LIFE_MS }],
  columns: {
    id: field("hash", "A digest of the account, the type and the cause."),
    place: field("count", "Its place in the order of writing."),
    accountId: field("identifier", "The account that is told."),
    teamId: field("identifier", "The team that may read it too, if any."),
    type: field("code", "What kind of notice it is."),
    data: field("record", "What it refers to.", REFERENCES),
    at: field("time", "When its cause happened."),
    inInbox: field("code", "Whether it is shown in the inbox."),
    readBy: field("record", "Who has marked it as read.", {
      review: "Members' ids, wallets' addresses and the hashes of keys.",
    }),
    createdAt: field("time", "When it was written."),
  },
});

export const noticeSpool = pgTable("notice_spool", {
  id: wholeNumber("id").primaryKey().generatedByDefaultAsIdentity(),
  drafts: jsonb("drafts").notNull(),
  createdAt: instant("created_at").notNull().default(sql`now()`),
});

const spoolDeclaration = declareTable(noticeSpool, {
  holds: "Notices that could not be written with their cause, until a job has written them.",
  grain: "summed",
  retention: [{ kind: "delete", from: noticeSpool.createdAt, after: NOTICE_LIFE_MS }],
  columns: {
    id: field("count", "Its place in the order of writing."),
    drafts: field("record", "The notices, each with its account and its cause.", REFERENCES),
    createdAt: field("time", "When they were set aside."),
  },
});

export const noticePreferences = pgTable("notice_preferences", {
  accountId: text("account_id")
    .primaryKey()
    .references(() => accounts.id),
  choices: jsonb("choices").$type<Choices>().notNull(),
  quietHours: jsonb("quiet_hours").$type<QuietHours>(),
  summedThrough: instant("summed_through"),
});

const preferencesDeclaration = declareTable(noticePreferences, {
  holds: "Which notices each account wants on which channel, and when it wants none sent.",
  grain: "unrelated",
  retention: [{ kind: "keep" }],
  columns: {
    accountId: field("identifier", "The account."),
    choices: field("caller_setting", "Yes or no, for a type on a channel.", {
      review: "Types and channels from fixed lists, each with true or false.",
    }),
    quietHours: field("caller_setting", "Its quiet hours, if it has any.", {
      review: "Two times of day, an IANA time zone, and types from a fixed list.",
    }),
    summedThrough: field("time", "The end of the last week that was summed up for it."),
  },
});

export const noticeDestinations = pgTable(
  "notice_destinations",
  {
    id: text("id").primaryKey(),
    accountId: text("account_id")
      .notNull()
      .references(() => accounts.id),
    channel: text("channel", { enum: OUTWARD_CHANNELS }).notNull(),
    name: text("name"),
    types: jsonb("types").$type<NoticeType[]>(),
    enabled: boolean("enabled").notNull(),
    sealedTarget: text("sealed_target").notNull(),
    sealedSecret: text("sealed_secret").notNull(),
    sealedOldSecret: text("sealed_old_secret"),
    oldSecretUntil: instant("old_secret_until"),
    busyUntil: instant("busy_until").notNull(),
    createdAt: instant("created_at").notNull(),
  },
  (table) => [index("notice_destinations_by_account").on(table.accountId)],
);

const destinationsDeclaration = declareTable(noticeDestinations, {
  holds: "The webhooks and Telegram chats to which accounts have their notices sent.",
  grain: "unrelated",
  retention: [
    { kind: "keep", until: "its owner deletes it" },
    {
      kind: "empty",
      columns: [noticeDestinations.sealedOldSecret],
      from: noticeDestinations.oldSecretUntil,
      after: HOUR_MS,
    },
  ],
  columns: {
    id: field("identifier", "Its time of making and a random number."),
    accountId: field("identifier", "The account that owns it."),
    channel: field("code", "How it is reached."),
    name: field("caller_setting", "The name that its owner gave it, if any."),
    types: field("caller_setting", "The types that it is sent, unless it is sent all.", {
      review: "Names from a fixed list.",
    }),
    enabled: field("code", "Whether it is switched on."),
    sealedTarget: field(
      "sealed_secret",
      "Its URL, or a Telegram user's id, which is personal data, under APP_SECRET.",
    ),
    sealedSecret: field("sealed_secret", "A webhook's signing secret, under APP_SECRET."),
    sealedOldSecret: field("sealed_secret", "The secret before that, during a rotation."),
    oldSecretUntil: field("time", "When the old secret stops signing."),
    busyUntil: field("time", "Until when one sender has it, or when the last one let it go."),
    createdAt: field("time", "When it was made."),
  },
});

const sealedIn = <Column>(column: Column) => ({
  column,
  row: noticeDestinations.id,
  id: noticeDestinations.id,
});

export const NOTICE_SEALED = {
  destination_target: sealedIn(noticeDestinations.sealedTarget),
  destination_secret: sealedIn(noticeDestinations.sealedSecret),
  destination_old_secret: sealedIn(noticeDestinations.sealedOldSecret),
};

export const noticeDeliveries = pgTable(
  "notice_deliveries",
  {
    destinationId: text("destination_id")
      .notNull()
      .references(() => noticeDestinations.id, { onDelete: "cascade" }),
    noticeId: text("notice_id")
      .notNull()
      .references(() => notices.id, { onDelete: "cascade" }),
    place: wholeNumber("place").notNull(),
    status: text("status", { enum: DELIVERY_STATUSES }).notNull(),
    attempts: wholeNumber("attempts").notNull().default(0),
    history: jsonb("history").$type<Attempt[]>().notNull().default([]),
    dueAt: instant("due_at"),
    createdAt: instant("created_at").notNull().default(sql`now()`),
  },
  (table) => [
    primaryKey({ columns: [table.noticeId, table.destinationId] }),
    index("notice_deliveries_in_order").on(table.destinationId, table.place),
    index("notice_deliveries_due")
      .on(table.destinationId, table.dueAt, table.place)
      .where(sql`${table.dueAt} is not null`),
    index("notice_deliveries_by_age").on(table.createdAt),
  ],
);

const deliveriesDeclaration = declareTable(noticeDeliveries, {
  holds: "How the sending of each notice to each webhook or chat has gone. Deleting that deletes these.",
  grain: "summed",
  retention: [{ kind: "delete", from: noticeDeliveries.createdAt, after: NOTICE_LIFE_MS }],
  columns: {
    destinationId: field("identifier", "The webhook or the chat's link."),
    noticeId: field("hash", "The notice."),
    place: field("count", "The notice's place in the order of writing."),
    status: field("code", "Pending, held, delivered, failed or cancelled."),
    attempts: field("count", "How many attempts have been made."),
    history: field("record", "The last ten attempts.", {
      review:
        "Each has a time, an outcome from a fixed list, an HTTP status and a duration. Nothing of the receiver's body is kept.",
    }),
    dueAt: field("time", "When it is next to be tried."),
    createdAt: field("time", "When its notice was written."),
  },
});

export const NOTICE_TABLES = [
  noticesDeclaration,
  spoolDeclaration,
  preferencesDeclaration,
  destinationsDeclaration,
  deliveriesDeclaration,
  ...ALERT_TABLES,
];
