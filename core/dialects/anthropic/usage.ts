import type { ReportedUsage } from "../../calls/meter.ts";
import { type JsonObject, objectOrEmpty, objectsIn } from "../../json/types.ts";
import type { Usage } from "../../money/cost.ts";
import type { Bill } from "../codec.ts";
import { byokUsage, costFields } from "../cost.ts";
import { tokenCount as count } from "../reading.ts";

/** Steps whose tokens are billed, but are left out of the totals beside them. */
const UNCOUNTED_STEPS: unknown[] = ["compaction", "advisor_message"];

/** What a caller may see of a provider's usage. An upstream's own cost figures are the operator's business. */
const DETAILS = ["server_tool_use", "service_tier", "speed", "inference_geo"];

export function readUsage(usage: JsonObject): ReportedUsage {
  const steps = objectsIn(usage.iterations).filter(({ type }) => UNCOUNTED_STEPS.includes(type));
  const total = (read: (counts: JsonObject) => unknown) => {
    const counts = [usage, ...steps].flatMap((part) => count(read(part)) ?? []);
    return counts.length > 0 ? counts.reduce((sum, one) => sum + one) : undefined;
  };
  const uncached = total((part) => part.input_tokens);
  const cacheRead = total((part) => part.cache_read_input_tokens);
  const cacheWrite = total((part) => part.cache_creation_input_tokens);
  return {
    // Anthropic's input count leaves out the cached tokens, and ours includes them.
    prompt: uncached === undefined ? undefined : uncached + (cacheRead ?? 0) + (cacheWrite ?? 0),
    cacheRead,
    cacheWrite,
    cacheWrite1h: total((part) => objectOrEmpty(part.cache_creation).ephemeral_1h_input_tokens),
    completion: total((part) => part.output_tokens),
    reasoning: count(objectOrEmpty(usage.output_tokens_details).thinking_tokens),
  };
}

/** A later event replaces the fields that it has. Null means that it has nothing new. */
export function withKnown(earlier: JsonObject, later: unknown): JsonObject {
  const known = Object.entries(objectOrEmpty(later)).filter(([, value]) => value !== null);
  return { ...earlier, ...Object.fromEntries(known) };
}

export function writeCounts(usage: Usage, reported: JsonObject): JsonObject {
  return {
    input_tokens: usage.prompt - usage.cacheRead - usage.cacheWrite,
    cache_read_input_tokens: usage.cacheRead,
    cache_creation_input_tokens: usage.cacheWrite,
    cache_creation: {
      ephemeral_5m_input_tokens: usage.cacheWrite - usage.cacheWrite1h,
      ephemeral_1h_input_tokens: usage.cacheWrite1h,
    },
    output_tokens: usage.completion,
    output_tokens_details: { thinking_tokens: usage.reasoning },
    ...Object.fromEntries(DETAILS.map((name) => [name, reported[name] ?? null])),
    iterations: reported.iterations,
  };
}

/** The counts that were billed. */
export function writeUsage(bill: Bill, reported: JsonObject): JsonObject {
  const { usage, costPico } = bill;
  return {
    ...writeCounts(usage, reported),
    ...costFields(costPico),
    ...byokUsage(bill),
  };
}
