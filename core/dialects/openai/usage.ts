import type { ReportedUsage } from "../../calls/meter.ts";
import type { Operation } from "../../calls/request.ts";
import { isObject, type JsonObject, objectOrEmpty } from "../../json/types.ts";
import type { Bill } from "../codec.ts";
import { byokUsage, costFields } from "../cost.ts";
import { tokenCount as count } from "../reading.ts";

/** The usage in a reply or a chunk, wherever this provider puts it. */
export function readUsage(payload: JsonObject, operation: Operation): ReportedUsage | null {
  const firstChoice = Array.isArray(payload.choices) ? payload.choices[0] : undefined;
  const usage = payload.usage ?? objectOrEmpty(payload.x_groq).usage ?? objectOrEmpty(firstChoice).usage;
  if (!isObject(usage)) return null;

  const total = count(usage.total_tokens);
  const prompt = count(usage.prompt_tokens);
  if (operation === "embedding") return { prompt: prompt ?? total };

  const promptDetails = objectOrEmpty(usage.prompt_tokens_details);
  const reasoning = count(
    objectOrEmpty(usage.completion_tokens_details).reasoning_tokens ?? usage.reasoning_tokens,
  );
  const visible = count(usage.completion_tokens);
  // OpenAI's completion count includes reasoning. Where a provider's does not, its total gives that away.
  const isApart =
    reasoning && prompt !== undefined && visible !== undefined && total === prompt + visible + reasoning;
  return {
    prompt,
    completion: isApart ? visible + reasoning : visible,
    reasoning,
    cacheRead: count(promptDetails.cached_tokens ?? usage.prompt_cache_hit_tokens ?? usage.cached_tokens),
    cacheWrite: count(promptDetails.cache_write_tokens),
  };
}

/** The counts that were billed. An upstream's own cost figures are the operator's business, and go. */
export function writeUsage(bill: Bill, operation: Operation): JsonObject {
  const { usage, costPico } = bill;
  const common = {
    prompt_tokens: usage.prompt,
    total_tokens: usage.prompt + usage.completion,
    ...costFields(costPico),
    ...byokUsage(bill),
  };
  if (operation === "embedding") return common;
  return {
    ...common,
    completion_tokens: usage.completion,
    prompt_tokens_details: { cached_tokens: usage.cacheRead, cache_write_tokens: usage.cacheWrite },
    completion_tokens_details: { reasoning_tokens: usage.reasoning },
  };
}
