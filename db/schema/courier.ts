import { index, jsonb, pgTable, primaryKey, text, unique } from "drizzle-orm/pg-core";
import type { StoredBinding } from "../../core/courier/config.ts";
import { field } from "../../core/inventory/declarations.ts";
import { declareTable } from "../declare.ts";
import { instant, wholeNumber } from "./columns.ts";

const CONNECTION = field("identifier", "The connection's id.");
const CHANNEL = field("identifier", "The platform's id for the channel.");
const UNTIL_DELETED = { kind: "keep", until: "the operator deletes it" } as const;

export const courierConnections = pgTable("courier_connections", {
  id: text("id").primaryKey(),
  platform: text("platform").$type<"slack">().notNull(),
  apiUrl: text("api_url").notNull(),
  sealedSecrets: text("sealed_secrets").notNull(),
  botUserId: text("bot_user_id"),
  botId: text("bot_id"),
  updatedAt: instant("updated_at").notNull(),
});

const connectionsDeclaration = declareTable(courierConnections, {
  holds: "The chat apps that the courier speaks as.",
  grain: "unrelated",
  retention: [UNTIL_DELETED],
  columns: {
    id: CONNECTION,
    platform: field("code", "The chat platform."),
    apiUrl: field("operator_setting", "Where its API is.", {
      review: "The platform's address, not a caller's.",
    }),
    sealedSecrets: field("sealed_secret", "The bot's token and the signing secret, under APP_SECRET."),
    botUserId: field("identifier", "The bot's id as a member, once the platform has told us."),
    botId: field("identifier", "Its id as a bot."),
    updatedAt: field("time", "When it was last saved."),
  },
});

export const courierBindings = pgTable(
  "courier_bindings",
  {
    id: text("id").primaryKey(),
    connection: text("connection")
      .notNull()
      .references(() => courierConnections.id),
    channel: text("channel").notNull(),
    settings: jsonb("settings").$type<StoredBinding>().notNull(),
    sealedToken: text("sealed_token"),
    updatedAt: instant("updated_at").notNull(),
  },
  (table) => [unique("courier_bindings_by_channel").on(table.connection, table.channel)],
);

const bindingsDeclaration = declareTable(courierBindings, {
  holds: "Which agent answers in which channel.",
  grain: "unrelated",
  retention: [UNTIL_DELETED],
  columns: {
    id: field("identifier", "The binding's id."),
    connection: CONNECTION,
    channel: CHANNEL,
    settings: field(
      "record",
      "Its agent, limits, approvers and triggers, and the hash of the key that pays.",
      {
        review:
          "All typed by the operator, with any system prompt and templates. Nothing in it comes from a chat.",
      },
    ),
    sealedToken: field("sealed_secret", "An A2A agent's bearer token, under APP_SECRET."),
    updatedAt: field("time", "When it was last saved."),
  },
});

export const courierThreads = pgTable(
  "courier_threads",
  {
    id: text("id").primaryKey(),
    connection: text("connection").notNull(),
    channel: text("channel").notNull(),
    dueAt: instant("due_at").notNull(),
    recordedSeq: wholeNumber("recorded_seq").notNull().default(0),
  },
  (table) => [index("courier_threads_by_due").on(table.dueAt, table.id)],
);

const threadsDeclaration = declareTable(courierThreads, {
  holds: "The Thread objects that exist, so that one whose alarm was dropped is still woken.",
  grain: "unrelated",
  retention: [{ kind: "keep", until: "its Thread object deletes its session" }],
  columns: {
    id: field("hash", "The object's name, a keyed digest of the thread's ids."),
    connection: CONNECTION,
    channel: CHANNEL,
    dueAt: field("time", "When it next has work."),
    recordedSeq: field(
      "count",
      "The last of its audit entries that has arrived, so that none arrives twice.",
    ),
  },
});

export const courierFeedback = pgTable(
  "courier_feedback",
  {
    connection: text("connection").notNull(),
    channel: text("channel").notNull(),
    threadTs: text("thread_ts").notNull(),
    turnId: text("turn_id").notNull(),
    userId: text("user_id").notNull(),
    binding: text("binding").notNull(),
    agent: text("agent").notNull(),
    alertName: text("alert_name").notNull(),
    kind: text("kind").$type<"investigation" | "answer">().notNull(),
    verdict: text("verdict").$type<"useful" | "not_useful">().notNull(),
    firstAt: instant("first_at").notNull(),
    votedAt: instant("voted_at").notNull(),
  },
  (table) => [
    primaryKey({
      name: "courier_feedback_pk",
      columns: [table.connection, table.channel, table.threadTs, table.turnId, table.userId],
    }),
  ],
);

const feedbackDeclaration = declareTable(courierFeedback, {
  holds: "One vote for each person and rated message. It has no free text.",
  grain: "per_call",
  retention: [{ kind: "keep", until: "the operator erases that person's votes" }],
  columns: {
    connection: CONNECTION,
    channel: CHANNEL,
    threadTs: field("identifier", "The platform's id for the thread."),
    turnId: field("identifier", "The id of the message that the rated one answers."),
    userId: field("identifier", "The platform's id for the voter, which is personal data."),
    binding: field("identifier", "The binding, when the session began."),
    agent: field("operator_setting", "Its model, or its agent's address, at that time.", {
      review: "Taken from the binding. It is no caller's user agent.",
    }),
    alertName: field(
      "identifier",
      "The alert's name, if it is up to 128 letters, digits and the marks _.-: alone.",
    ),
    kind: field("code", "Whether an investigation or an answer was rated."),
    verdict: field("code", "Useful or not."),
    firstAt: field("time", "The person's first vote on the message."),
    votedAt: field("time", "Their latest."),
  },
});

export const COURIER_SEALED = {
  courier_connection: {
    column: courierConnections.sealedSecrets,
    row: courierConnections.id,
    id: courierConnections.id,
  },
  courier_agent_token: {
    column: courierBindings.sealedToken,
    row: courierBindings.id,
    id: courierBindings.id,
  },
};

export const COURIER_TABLES = [
  connectionsDeclaration,
  bindingsDeclaration,
  threadsDeclaration,
  feedbackDeclaration,
];
