import * as z from "zod";
import { X402_PAYER } from "../../core/account/postings.ts";
import { MAX_SUMMED_DAYS, USUAL_DAYS } from "../../core/activity/days.ts";
import { OUTCOMES, outcomeOf } from "../../core/activity/outcome.ts";
import { CHECK_RESULTS, LEG_ROLES } from "../../core/calls/generation.ts";
import { OPERATIONS } from "../../core/calls/request.ts";
import { ModelId, ProviderId } from "../../core/catalogue/provider.ts";
import { LANES } from "../../core/lanes/lanes.ts";
import { redactIdentifier } from "../../core/redaction/text.ts";
import { Day } from "../../core/statements/period.ts";
import { isoTime } from "../../core/time.ts";
import type { Filters } from "../../db/queries/daily-sums.ts";
import type { NamedCall } from "../../services/activity/calls.ts";
import { AppName } from "../apps/shapes.ts";
import { Attempts, presentAttempts } from "../calls/attempts.ts";
import { TeamId } from "../teams/shapes.ts";

export const KeyDigest = z
  .string()
  .regex(/^[0-9a-f]{64}$/i, "must be a key's hash, which is 64 hex digits")
  .toLowerCase();

const KeyFilter = z
  .string()
  .toLowerCase()
  .refine(
    (key) => key === X402_PAYER || KeyDigest.safeParse(key).success,
    `must be a key's hash, which is 64 hex digits, or ${X402_PAYER}`,
  )
  .describe(`A key's hash, or ${X402_PAYER} for the calls that were paid for one by one.`);

const Outcome = z
  .enum(OUTCOMES)
  .describe(
    "complete; cancelled by the caller or broken off by the provider, after some content; or unserved, which is free.",
  );

/** An API key has the form of a model's id. */
const ModelFilter = ModelId.refine(
  (id) => redactIdentifier(id) === id,
  "looks like a secret, and must be a model's id",
);

/** Only an id's form gets to Postgres, whose logs may keep a query's values. */
export const FilterQuery = z
  .object({
    model: ModelFilter,
    provider: ProviderId,
    key: KeyFilter,
    team: TeamId,
    lane: z.enum(LANES),
    outcome: Outcome,
  })
  .partial();

export function toFilters(query: z.output<typeof FilterQuery>): Filters {
  const { key, team, model, provider, lane, outcome } = query;
  return { keyHash: key, teamId: team, model, provider, lane, outcome };
}

export const DAYS_ASKED = {
  from: Day.optional().describe(`The first UTC day. Default: ${USUAL_DAYS} days in all.`),
  to: Day.optional().describe(`The last UTC day. Default: today. At most ${MAX_SUMMED_DAYS} days in all.`),
};

export const Days = z.object({
  from: z.string(),
  to: z.string(),
  kept_from: z
    .string()
    .nullable()
    .describe("The first day that retention has left, if calls have a lifetime."),
});

export const Call = z.object({
  id: z.string(),
  created_at: z.iso.datetime().describe("When it ended."),
  operation: z.enum(OPERATIONS),
  model: z.string(),
  provider: z.string().nullable().describe("Null if it was unserved."),
  key_hash: z.string(),
  key_name: z.string().nullable(),
  project: z.string().nullable(),
  app: AppName.nullable(),
  leg: z.enum(LEG_ROLES).nullable().describe("Its role, if it was one of several calls for one request."),
  part_of: z.string().nullable().describe("That request's id; or for a repair, the call that it repairs."),
  json_check: z.enum(CHECK_RESULTS).nullable(),
  lane: z.enum(LANES),
  outcome: Outcome,
  finish_reason: z.string().nullable(),
  streamed: z.boolean(),
  cached: z.boolean().describe("Whether the response cache served it."),
  prompt_tokens: z.int(),
  completion_tokens: z.int(),
  reasoning_tokens: z.int(),
  cache_read_tokens: z.int(),
  cache_write_tokens: z.int(),
  images: z.int(),
  search_units: z.int(),
  usage_estimated: z.boolean(),
  cost_pico: z.string().describe("The charge, exactly, in 1e-12 USD."),
  uncovered_pico: z.string().describe("The part of the price that no cap had room for. It was not charged."),
  discount_bps: z.int(),
  byok_id: z.string().nullable().describe("Your own provider key, if it was served on one."),
  byok_pico: z.string().nullable().describe("The list price that the provider bills to that key."),
  source_id: z.string().nullable().describe("The batch, schedule or courier binding that made it."),
  first_token_ms: z.int().nullable(),
  duration_ms: z.int(),
  attempts: Attempts,
  receipt: z.string().nullable().optional().describe("In a list, only with receipts=true."),
});

export function presentCall(row: NamedCall, withReceipt: boolean): z.input<typeof Call> {
  return {
    id: row.id,
    created_at: isoTime(row.createdAt),
    operation: row.operation,
    model: row.model,
    provider: row.provider,
    key_hash: row.keyHash,
    key_name: row.keyName,
    project: row.project,
    app: row.app,
    leg: row.leg,
    part_of: row.partOf,
    json_check: row.jsonCheck,
    lane: row.lane,
    outcome: outcomeOf(row),
    finish_reason: row.finishReason,
    streamed: row.streamed,
    cached: row.cached,
    prompt_tokens: row.promptTokens,
    completion_tokens: row.completionTokens,
    reasoning_tokens: row.reasoningTokens,
    cache_read_tokens: row.cacheReadTokens,
    cache_write_tokens: row.cacheWriteTokens,
    images: row.images,
    search_units: row.searchUnits,
    usage_estimated: row.usageEstimated,
    cost_pico: row.costPico.toString(),
    uncovered_pico: row.uncoveredPico.toString(),
    discount_bps: row.discountBps,
    byok_id: row.byokId,
    byok_pico: row.byokId === null ? null : row.providerCostPico.toString(),
    source_id: row.sourceId,
    first_token_ms: row.firstTokenMs,
    duration_ms: row.durationMs,
    attempts: presentAttempts(row.attempts),
    ...(withReceipt && { receipt: row.receipt }),
  };
}
