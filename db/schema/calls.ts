import { sql } from "drizzle-orm";
import { boolean, index, jsonb, pgTable, text } from "drizzle-orm/pg-core";
import type { Attempt } from "../../core/calls/attempt.ts";
import { CHECK_RESULTS, LEG_ROLES } from "../../core/calls/generation.ts";
import { FINISH_REASONS } from "../../core/calls/meter.ts";
import { OPERATIONS } from "../../core/calls/request.ts";
import { field } from "../../core/inventory/declarations.ts";
import { LANES } from "../../core/lanes/lanes.ts";
import { declareTable } from "../declare.ts";
import { instant, pico, wholeNumber } from "./columns.ts";

/** One row for each admitted call, with its receipt if it was served. */
export const generations = pgTable(
  "generations",
  {
    id: text("id").primaryKey(),
    accountId: text("account_id").notNull(),
    keyHash: text("key_hash").notNull(),
    operation: text("operation", { enum: OPERATIONS }).notNull(),
    model: text("model").notNull(),
    provider: text("provider"),
    receipt: text("receipt"),
    streamed: boolean("streamed").notNull(),
    complete: boolean("complete").notNull(),
    cancelled: boolean("cancelled").notNull(),
    finishReason: text("finish_reason", { enum: FINISH_REASONS }),
    nativeFinishReason: text("native_finish_reason"),
    promptTokens: wholeNumber("prompt_tokens").notNull(),
    completionTokens: wholeNumber("completion_tokens").notNull(),
    reasoningTokens: wholeNumber("reasoning_tokens").notNull(),
    cacheReadTokens: wholeNumber("cache_read_tokens").notNull(),
    cacheWriteTokens: wholeNumber("cache_write_tokens").notNull(),
    cacheWrite1hTokens: wholeNumber("cache_write_1h_tokens").notNull().default(0),
    images: wholeNumber("images").notNull(),
    searchUnits: wholeNumber("search_units").notNull().default(0),
    usageEstimated: boolean("usage_estimated").notNull(),
    costPico: pico("cost_pico").notNull(),
    uncoveredPico: pico("uncovered_pico").notNull(),
    providerCostPico: pico("provider_cost_pico").notNull(),
    byokId: text("byok_id"),
    attempts: jsonb("attempts").$type<Attempt[]>().notNull(),
    firstTokenMs: wholeNumber("first_token_ms"),
    durationMs: wholeNumber("duration_ms").notNull(),
    createdAt: instant("created_at").notNull(),
    sourceId: text("source_id"),
    discountBps: wholeNumber("discount_bps").notNull().default(0),
    cached: boolean("cached").notNull().default(false),
    lane: text("lane", { enum: LANES }).notNull().default("public"),
    project: text("project"),
    appId: text("app_id"),
    leg: text("leg", { enum: LEG_ROLES }),
    partOf: text("part_of"),
    jsonCheck: text("json_check", { enum: CHECK_RESULTS }),
    listPico: pico("list_pico"),
    promptCachePico: pico("prompt_cache_pico"),
    decisionTag: text("decision_tag"),
  },
  (table) => [
    index("generations_by_account").on(table.accountId, table.createdAt),
    index("generations_by_project")
      .on(table.accountId, table.project, table.createdAt, table.id)
      .where(sql`${table.project} is not null`),
    index("generations_failed_repairs")
      .on(table.createdAt)
      .where(sql`${table.leg} = 'repair' and ${table.jsonCheck} = 'invalid'`),
    index("generations_by_tag")
      .on(table.accountId, table.decisionTag, table.createdAt)
      .where(sql`${table.decisionTag} is not null`),
    index("generations_by_age").on(table.createdAt),
    // One index for every mix of filters: db/queries/activity.ts says how.
    index("generations_by_group").on(
      table.accountId,
      table.keyHash,
      table.model,
      sql`coalesce(${table.provider}, '')`,
      table.lane,
      sql`call_outcome(${table.provider}, ${table.complete}, ${table.cancelled})`,
      table.createdAt,
      table.id,
    ),
  ],
);

const A_NUMBER = { review: "An integer column, so it can hold a count and no text." };

export const generationsDeclaration = declareTable(generations, {
  holds: "The record of each admitted call, with its receipt if it was served.",
  grain: "per_call",
  retention: [{ kind: "delete", from: generations.createdAt, after: "GENERATION_RETENTION" }],
  columns: {
    id: field("identifier", "The call's id: its starting time and a random number."),
    accountId: field("identifier", "The account that paid."),
    keyHash: field(
      "hash",
      "The SHA-256 of the API key that made the call, or a word for how else it was paid.",
    ),
    operation: field("code", "Chat, completion, embedding or rerank."),
    model: field("identifier", "The catalogue's id for the model, never the caller's spelling of it."),
    provider: field("identifier", "The provider that served the call."),
    receipt: field("record", "The signed receipt.", {
      review:
        "A JWS of this row's ids, counts and cost, and of hashes of the request and the reply. The hashes are salted with 16 random bytes that only the caller gets, so they cannot confirm a guess. It also has any decision tag that the caller sent, which is 64 hex digits.",
    }),
    streamed: field("code", "Whether the reply was a stream."),
    complete: field("code", "Whether the reply reached its end."),
    cancelled: field("code", "Whether the caller left early."),
    finishReason: field("code", "Why the model stopped."),
    nativeFinishReason: field(
      "code",
      "The provider's own word for that, if it is one of the words that we know.",
    ),
    promptTokens: field("count", "The number of tokens in the prompt.", A_NUMBER),
    completionTokens: field("count", "The number of tokens in the answer.", A_NUMBER),
    reasoningTokens: field("count", "How many of those were reasoning."),
    cacheReadTokens: field("count", "How many prompt tokens came from the provider's cache."),
    cacheWriteTokens: field("count", "How many prompt tokens went into the provider's cache."),
    cacheWrite1hTokens: field("count", "How many of those are kept there for an hour."),
    images: field("count", "The number of images in the prompt."),
    searchUnits: field("count", "The number of search units in a rerank."),
    usageEstimated: field("code", "Whether a count is our estimate."),
    costPico: field("amount", "What was charged."),
    uncoveredPico: field("amount", "The part of the price that no cap had room for."),
    providerCostPico: field("amount", "The price without the operator's margin."),
    byokId: field("identifier", "Our id for the account's own provider key, if the call was served on one."),
    attempts: field("record", "The providers that were tried, and how each attempt ended.", {
      review:
        "Each has a provider id, a model id, a code from a fixed list, an HTTP status, a duration, and our id for the account's own key if one was used. A provider's message is never included.",
    }),
    firstTokenMs: field("time", "How long the first token took."),
    durationMs: field("time", "How long the call took."),
    createdAt: field("time", "When the call ended."),
    sourceId: field("identifier", "The batch, schedule or courier binding that made the call, if one did."),
    discountBps: field("count", "The discount on its prices, in hundredths of a percent."),
    cached: field("code", "Whether the response cache served it."),
    lane: field("code", "Public, attested or unlinkable."),
    project: field("caller_setting", "The call's project, from X-Waybill-Project or its key."),
    appId: field("hash", "The digest that names the call's row in apps, if the caller named an app."),
    leg: field("code", "Its role, if it was one of several calls for one request."),
    partOf: field("identifier", "That request's random id; or for a repair, the call that it repairs."),
    jsonCheck: field("code", "Whether the answer fitted the caller's schema, if the caller asked."),
    listPico: field("amount", "Its price at the listed rates, before a discount or the response cache."),
    promptCachePico: field("amount", "How much lower that was for the provider's prompt cache.", {
      review: "A numeric column, so it can hold an amount and no text.",
    }),
    decisionTag: field("hash", "The decision tag in its receipt, if the caller sent one."),
  },
});
