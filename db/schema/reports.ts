import { index, jsonb, pgTable, primaryKey, text } from "drizzle-orm/pg-core";
import { field } from "../../core/inventory/declarations.ts";
import type { Counts } from "../../core/reports/counts.ts";
import { declareTable } from "../declare.ts";
import { instant, pico, wholeNumber } from "./columns.ts";

const counts = (name: string) => jsonb(name).$type<Counts>().notNull();

/**
 * A trigger adds each inserted generation here twice: under its key, and under the empty key, which is the
 * whole account. So an account's report reads as few rows however many keys it has.
 */
export const dailyReports = pgTable(
  "daily_reports",
  {
    accountId: text("account_id").notNull(),
    keyHash: text("key_hash").notNull(),
    dayEnd: instant("day_end").notNull(),
    model: text("model").notNull(),
    provider: text("provider").notNull(),
    endings: counts("endings"),
    attempts: counts("attempts"),
    durations: counts("durations"),
    firstTokens: counts("first_tokens"),
    costPico: pico("cost_pico").notNull(),
    cachedPico: pico("cached_pico").notNull(),
    promptCachePico: pico("prompt_cache_pico").notNull(),
    discountPico: pico("discount_pico").notNull(),
    unpriced: wholeNumber("unpriced").notNull(),
    movable: counts("movable"),
    longestIn: wholeNumber("longest_in").notNull(),
    longestOut: wholeNumber("longest_out").notNull(),
  },
  ({ accountId, keyHash, dayEnd, model, provider }) => [
    primaryKey({ name: "daily_reports_pk", columns: [accountId, keyHash, dayEnd, model, provider] }),
    index("daily_reports_by_age").on(dayEnd),
  ],
);

const BY_CODE = { review: "Numbers, each under a code from a fixed list." };
const BY_STEP = { review: "Numbers of calls, each under the number of a step on a scale of time." };

export const dailyReportsDeclaration = declareTable(dailyReports, {
  holds:
    "Each UTC day's sums for the reliability and savings reports. Calls paid with blind tokens are left out.",
  grain: "summed",
  retention: [{ kind: "delete", from: dailyReports.dayEnd, after: "GENERATION_RETENTION" }],
  columns: {
    accountId: field("identifier", "The account that paid."),
    keyHash: field("hash", "The SHA-256 of the API key that made the calls, or nothing for all keys."),
    dayEnd: field("time", "The midnight at which the day ends."),
    model: field("identifier", "The catalogue's id for their model."),
    provider: field("identifier", "The provider that served them or was tried, or nothing."),
    endings: field("record", "How many calls ended in each way.", BY_CODE),
    attempts: field("record", "How many attempts at this provider ended in each way.", BY_CODE),
    durations: field("record", "How long the complete calls took.", BY_STEP),
    firstTokens: field("record", "How long the first token of a stream took.", BY_STEP),
    costPico: field("amount", "What was charged."),
    cachedPico: field("amount", "The listed price of the calls that the response cache served."),
    promptCachePico: field("amount", "What the provider's prompt cache took off the price.", {
      review: "A numeric column, so it can hold an amount and no text.",
    }),
    discountPico: field("amount", "What discounts took off it."),
    unpriced: field("count", "The number of calls whose record has no listed price."),
    movable: field(
      "record",
      "Sums over the calls that another provider could have served at its listed price.",
      {
        review:
          "Numbers, under fixed names: calls, tokens of each class, images, search units and the charge.",
      },
    ),
    longestIn: field("count", "The most tokens in the prompt of one of those."),
    longestOut: field("count", "The most tokens in the answer of one of those."),
  },
});
