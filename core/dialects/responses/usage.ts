import type { ReportedUsage } from "../../calls/meter.ts";
import { type JsonObject, objectOrEmpty } from "../../json/types.ts";
import type { Bill } from "../codec.ts";
import { byokUsage, costFields } from "../cost.ts";
import { readUsage as readChatUsage } from "../openai/usage.ts";

/** The counts of a chat reply under other names, with the same meanings and the same oddities. */
export function readUsage(response: JsonObject): ReportedUsage {
  const given = objectOrEmpty(response.usage);
  const usage = {
    ...given,
    prompt_tokens: given.input_tokens ?? given.prompt_tokens,
    completion_tokens: given.output_tokens ?? given.completion_tokens,
    prompt_tokens_details: given.input_tokens_details ?? given.prompt_tokens_details,
    completion_tokens_details: given.output_tokens_details ?? given.completion_tokens_details,
  };
  return readChatUsage({ usage }, "chat") ?? {};
}

export function writeUsage(bill: Bill): JsonObject {
  const { usage, costPico } = bill;
  return {
    input_tokens: usage.prompt,
    input_tokens_details: { cached_tokens: usage.cacheRead, cache_write_tokens: usage.cacheWrite },
    output_tokens: usage.completion,
    output_tokens_details: { reasoning_tokens: usage.reasoning },
    total_tokens: usage.prompt + usage.completion,
    ...costFields(costPico),
    ...byokUsage(bill, "responses"),
  };
}
