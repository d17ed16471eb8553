import { index, pgTable, primaryKey, text } from "drizzle-orm/pg-core";
import { OUTCOMES } from "../../core/activity/outcome.ts";
import { field } from "../../core/inventory/declarations.ts";
import { LANES } from "../../core/lanes/lanes.ts";
import { declareTable } from "../declare.ts";
import { instant, pico, wholeNumber } from "./columns.ts";

/**
 * A trigger adds each inserted generation here, so the sums commit with their calls. A day is named by its end,
 * so that retention leaves its sums until its last call is due too.
 */
export const dailyUsage = pgTable(
  "daily_usage",
  {
    accountId: text("account_id").notNull(),
    dayEnd: instant("day_end").notNull(),
    keyHash: text("key_hash").notNull(),
    model: text("model").notNull(),
    provider: text("provider").notNull(),
    lane: text("lane", { enum: LANES }).notNull(),
    outcome: text("outcome", { enum: OUTCOMES }).notNull(),
    calls: wholeNumber("calls").notNull(),
    promptTokens: wholeNumber("prompt_tokens").notNull(),
    completionTokens: wholeNumber("completion_tokens").notNull(),
    reasoningTokens: wholeNumber("reasoning_tokens").notNull(),
    costPico: pico("cost_pico").notNull(),
    byokPico: pico("byok_pico").notNull(),
  },
  ({ accountId, dayEnd, keyHash, model, provider, lane, outcome }) => [
    primaryKey({
      name: "daily_usage_pk",
      columns: [accountId, dayEnd, keyHash, model, provider, lane, outcome],
    }),
    index("daily_usage_by_key").on(accountId, keyHash, dayEnd),
    index("daily_usage_by_age").on(dayEnd),
  ],
);

const A_NUMBER = { review: "An integer column, so it can hold a count and no text." };

export const dailyUsageDeclaration = declareTable(dailyUsage, {
  holds: "Each UTC day's sums of an account's calls. Calls paid with blind tokens are left out.",
  grain: "summed",
  retention: [{ kind: "delete", from: dailyUsage.dayEnd, after: "GENERATION_RETENTION" }],
  columns: {
    accountId: field("identifier", "The account that paid."),
    dayEnd: field("time", "The midnight at which the day ends."),
    keyHash: field("hash", "The SHA-256 of the API key that made the calls."),
    model: field("identifier", "The catalogue's id for their model."),
    provider: field("identifier", "The provider that served them, or nothing."),
    lane: field("code", "Public, attested or unlinkable."),
    outcome: field("code", "Complete, cancelled, broken or unserved."),
    calls: field("count", "The number of calls."),
    promptTokens: field("count", "The number of tokens in their prompts.", A_NUMBER),
    completionTokens: field("count", "The number of tokens in their answers.", A_NUMBER),
    reasoningTokens: field("count", "How many of those were reasoning."),
    costPico: field("amount", "What was charged."),
    byokPico: field("amount", "The list price of those that a provider billed to the account's own key."),
  },
});
