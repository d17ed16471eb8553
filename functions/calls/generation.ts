import * as z from "zod";
import type { App } from "../../core/apps/app.ts";
import { usdNumber } from "../../core/money/pico.ts";
import { isoTime } from "../../core/time.ts";
import { nameApps } from "../../db/queries/apps.ts";
import type { GenerationRow } from "../../db/queries/calls.ts";
import { readGeneration } from "../../services/calls/history.ts";
import { route } from "../route.ts";
import { alwaysNull, GenerationId } from "../shapes.ts";
import { Attempts, presentAttempts } from "./attempts.ts";

const NOT_KEPT = alwaysNull([
  "app_id",
  "cache_discount",
  "external_user",
  "moderation_latency",
  "native_tokens_completion_images",
  "num_fetches",
  "num_input_audio_prompt",
  "num_media_completion",
  "num_search_results",
  "preset_id",
  "provider_responses",
  "router",
  "service_tier",
  "upstream_id",
  "user_agent",
  "web_search_engine",
  "workspace_id",
]);

const Generation = z.object({
  id: z.string(),
  created_at: z.iso.datetime(),
  api_type: z.enum(["completions", "embeddings"]),
  model: z.string(),
  provider_name: z.string().nullable().describe("Null if no provider served the call."),
  key_hash: z.string(),
  streamed: z.boolean(),
  cancelled: z.boolean(),
  complete: z.boolean(),
  finish_reason: z.string().nullable(),
  native_finish_reason: z.string().nullable(),
  tokens_prompt: z.int(),
  tokens_completion: z.int(),
  native_tokens_prompt: z.int(),
  native_tokens_completion: z.int(),
  native_tokens_reasoning: z.int(),
  native_tokens_cached: z.int(),
  native_tokens_cache_write: z.int(),
  num_media_prompt: z.int(),
  usage_estimated: z.boolean(),
  total_cost: z.number(),
  usage: z.number(),
  cost_pico: z.string().describe("The charge, exactly, in 1e-12 USD."),
  uncovered_pico: z.string().describe("The part of the price that no cap had room for. It was not charged."),
  latency: z.number().nullable().describe("Milliseconds to the first token of a stream."),
  generation_time: z.number(),
  attempts: Attempts,
  is_byok: z.boolean(),
  upstream_inference_cost: z
    .number()
    .nullable()
    .describe("With is_byok: the list price, which the provider bills."),
  source_id: z.string().nullable().describe("The batch, schedule or courier binding that made the call."),
  discount_bps: z.int(),
  cached: z.boolean().describe("Whether the response cache served it."),
  origin: z.string().describe("The site of the app that made the call, or empty."),
  http_referer: z.string().nullable().describe("The same, or null."),
  data_region: z.string(),
  ...NOT_KEPT.shape,
});

export const getGeneration = route({
  method: "get",
  path: "/api/v1/generation",
  summary: "Read the record of a call",
  access: "read_own",
  query: z.object({ id: GenerationId }),
  reply: z.object({ data: Generation }),
  async handle({ ctx, caller, query }) {
    const row = await readGeneration(ctx, caller.accountId, caller.key.settings, query.id);
    return {
      data: present(row, (await nameApps(ctx.db, caller.accountId, [row.appId])).get(row.appId ?? "")),
    };
  },
});

function present(row: GenerationRow, app?: App): z.input<typeof Generation> {
  const origin = app?.site ? `https://${app.site}/` : null;
  return {
    id: row.id,
    created_at: isoTime(row.createdAt),
    api_type: row.operation === "embedding" ? "embeddings" : "completions",
    model: row.model,
    provider_name: row.provider,
    key_hash: row.keyHash,
    streamed: row.streamed,
    cancelled: row.cancelled,
    complete: row.complete,
    finish_reason: row.finishReason,
    native_finish_reason: row.nativeFinishReason,
    tokens_prompt: row.promptTokens,
    tokens_completion: row.completionTokens,
    native_tokens_prompt: row.promptTokens,
    native_tokens_completion: row.completionTokens,
    native_tokens_reasoning: row.reasoningTokens,
    native_tokens_cached: row.cacheReadTokens,
    native_tokens_cache_write: row.cacheWriteTokens,
    num_media_prompt: row.images,
    usage_estimated: row.usageEstimated,
    total_cost: usdNumber(row.costPico),
    usage: usdNumber(row.costPico),
    cost_pico: row.costPico.toString(),
    uncovered_pico: row.uncoveredPico.toString(),
    latency: row.firstTokenMs,
    generation_time: row.durationMs,
    attempts: presentAttempts(row.attempts),
    is_byok: row.byokId !== null,
    upstream_inference_cost: row.byokId === null ? null : usdNumber(row.providerCostPico),
    source_id: row.sourceId,
    discount_bps: row.discountBps,
    cached: row.cached,
    origin: origin ?? "",
    http_referer: origin,
    data_region: "global",
    ...NOT_KEPT.values,
  };
}
