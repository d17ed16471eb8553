import { boolean, index, jsonb, pgTable, primaryKey, text } from "drizzle-orm/pg-core";
import { field } from "../../core/inventory/declarations.ts";
import type { Pricing } from "../../core/money/prices.ts";
import { ALERT_KINDS, WINDOWS } from "../../core/notices/alerts.ts";
import { declareTable } from "../declare.ts";
import { accounts } from "./accounts.ts";
import { instant, pico, wholeNumber } from "./columns.ts";

const owner = () =>
  text("account_id")
    .notNull()
    .references(() => accounts.id);

export const spendAlerts = pgTable(
  "spend_alerts",
  {
    id: text("id").primaryKey(),
    accountId: owner(),
    kind: text("kind", { enum: ALERT_KINDS }).notNull(),
    keyLine: text("key_line"),
    teamId: text("team_id"),
    window: text("time_window", { enum: WINDOWS }),
    amountPico: pico("amount_pico"),
    percent: wholeNumber("percent"),
    enabled: boolean("enabled").notNull(),
    version: wholeNumber("version").notNull(),
    createdAt: instant("created_at").notNull(),
  },
  (table) => [index("spend_alerts_by_account").on(table.accountId)],
);

const spendAlertsDeclaration = declareTable(spendAlerts, {
  holds: "The levels of spending and of balance at which accounts want a notice.",
  grain: "unrelated",
  retention: [{ kind: "keep", until: "its owner deletes the alert" }],
  columns: {
    id: field("identifier", "Its time of making and a random number."),
    accountId: field("identifier", "The account that owns it."),
    kind: field("code", "A threshold, a share of a budget, an anomaly or a low balance."),
    keyLine: field("hash", "For an alert on a key, the SHA-256 of the first key in its line of rotations."),
    teamId: field("identifier", "For an alert on a team, the team."),
    window: field("code", "A day, a week or a month."),
    amountPico: field("amount", "The amount at which it fires, or below which an anomaly is ignored."),
    percent: field("count", "The share of a budget, or of a usual day, at which it fires."),
    enabled: field("code", "Whether it is switched on."),
    version: field("count", "The version of the account's settings in which it was last saved."),
    createdAt: field("time", "When it was made."),
  },
});

export const modelWatches = pgTable(
  "model_watches",
  {
    accountId: owner(),
    model: text("model").notNull(),
    isDown: boolean("is_down").notNull().default(false),
    since: instant("since"),
    changingSince: instant("changing_since"),
    createdAt: instant("created_at").notNull(),
  },
  (table) => [primaryKey({ columns: [table.accountId, table.model] })],
);

const modelWatchesDeclaration = declareTable(modelWatches, {
  holds: "The models whose outages accounts want to hear of.",
  grain: "unrelated",
  retention: [{ kind: "keep", until: "its owner ends the watch" }],
  columns: {
    accountId: field("identifier", "The account that watches."),
    model: field("identifier", "The catalogue's id for the model."),
    isDown: field("code", "Whether the account was last told that it is down."),
    since: field("time", "When what the account was last told began."),
    changingSince: field("time", "Since when the model has been otherwise, if it has."),
    createdAt: field("time", "When the watch began."),
  },
});

export const priceMarks = pgTable(
  "price_marks",
  {
    providerId: text("provider_id").notNull(),
    model: text("model").notNull(),
    pricing: jsonb("pricing").$type<Pricing>().notNull(),
    revision: wholeNumber("revision").notNull(),
  },
  (table) => [primaryKey({ columns: [table.providerId, table.model] })],
);

const priceMarksDeclaration = declareTable(priceMarks, {
  holds: "Each offer's prices as they were last announced, from which a change is measured.",
  grain: "unrelated",
  retention: [{ kind: "keep" }],
  columns: {
    providerId: field("identifier", "The provider."),
    model: field("identifier", "The catalogue's id for the model."),
    pricing: field("operator_setting", "The prices, with the margin.", {
      review: "Decimal amounts and counts of tokens, as the public list of models gives them.",
    }),
    revision: field("count", "How many changes have been announced."),
  },
});

export const ALERT_TABLES = [spendAlertsDeclaration, modelWatchesDeclaration, priceMarksDeclaration];
