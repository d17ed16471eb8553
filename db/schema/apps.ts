import { boolean, index, pgTable, primaryKey, text } from "drizzle-orm/pg-core";
import { MAX_APPS } from "../../core/apps/app.ts";
import { field } from "../../core/inventory/declarations.ts";
import { declareTable } from "../declare.ts";
import { instant, pico, wholeNumber } from "./columns.ts";

export const apps = pgTable(
  "apps",
  {
    accountId: text("account_id").notNull(),
    id: text("id").notNull(),
    site: text("site"),
    title: text("title"),
    listed: boolean("listed").notNull(),
    lastDayEnd: instant("last_day_end").notNull(),
  },
  (table) => [
    primaryKey({ columns: [table.accountId, table.id] }),
    index("apps_by_age").on(table.lastDayEnd),
  ],
);

/** Kept by a trigger on generations, like daily_usage. */
export const dailyApps = pgTable(
  "daily_apps",
  {
    accountId: text("account_id").notNull(),
    dayEnd: instant("day_end").notNull(),
    keyHash: text("key_hash").notNull(),
    appId: text("app_id").notNull(),
    calls: wholeNumber("calls").notNull(),
    tokens: wholeNumber("tokens").notNull(),
    costPico: pico("cost_pico").notNull(),
  },
  ({ accountId, dayEnd, keyHash, appId }) => [
    primaryKey({ name: "daily_apps_pk", columns: [accountId, dayEnd, keyHash, appId] }),
    index("daily_apps_by_age").on(dayEnd),
  ],
);

export const APP_TABLES = [
  declareTable(apps, {
    holds: `The apps that an account's calls named in HTTP-Referer and X-Title, up to ${MAX_APPS}. None from a private lane, or from blind tokens.`,
    grain: "summed",
    retention: [{ kind: "delete", from: apps.lastDayEnd, after: "GENERATION_RETENTION" }],
    columns: {
      accountId: field("identifier", "The account that paid for its calls."),
      id: field("hash", "The start of the SHA-256 of its site and title."),
      site: field(
        "caller_setting",
        "The host name in HTTP-Referer, and never a path, a query or an IP address.",
      ),
      title: field("caller_setting", "Up to 64 characters of X-Title.", {
        review:
          "The caller's label for its program, after secrets, URLs, e-mail addresses and IP addresses are taken out. Nothing can tell a name from 64 characters of any other text, so the account can delete it.",
      }),
      listed: field("code", "Whether the account lets it appear in the public rankings."),
      lastDayEnd: field("time", "The end of the last UTC day on which it made a call."),
    },
  }),
  declareTable(dailyApps, {
    holds: "Each UTC day's sums of an account's served calls, by app.",
    grain: "summed",
    retention: [{ kind: "delete", from: dailyApps.dayEnd, after: "GENERATION_RETENTION" }],
    columns: {
      accountId: field("identifier", "The account that paid."),
      dayEnd: field("time", "The midnight at which the day ends."),
      keyHash: field("hash", "The SHA-256 of the API key that made the calls."),
      appId: field("hash", "The app's id, or a fixed word for those beyond the account's limit."),
      calls: field("count", "The number of calls."),
      tokens: field("count", "The number of tokens in their prompts and answers."),
      costPico: field("amount", "What was charged."),
    },
  }),
];
