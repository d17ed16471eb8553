import * as z from "zod";
import { periodOf } from "../../core/activity/days.ts";
import { usdNumber } from "../../core/money/pico.ts";
import { Day } from "../../core/statements/period.ts";
import { DAY_MS } from "../../core/time.ts";
import { sumByEndpoint } from "../../db/queries/insights.ts";
import { shipJournal } from "../../services/accounts/client.ts";
import { confine } from "../../services/activity/calls.ts";
import type { Context } from "../../services/context.ts";
import type { Reader } from "../../services/statements/snapshot.ts";
import { WorkspaceId } from "../shapes.ts";
import { KeyDigest } from "./shapes.ts";

export const EndpointQuery = z
  .object({
    date: Day.describe("For OpenRouter's daily sums: one UTC day, instead of the 30 before today."),
    api_key_hash: KeyDigest.describe("For OpenRouter's daily sums: one key."),
    group_by: z.literal("workspace").describe("For OpenRouter's daily sums: adds workspace_id."),
    workspace_id: WorkspaceId,
    user_id: z.never("cannot filter, because a call belongs to a key and not to a user. Use api_key_hash"),
  })
  .partial();

export const EndpointDays = z.object({
  data: z.array(
    z.object({
      date: z.string(),
      model: z.string(),
      model_permaslug: z.string(),
      endpoint_id: z.string(),
      provider_name: z.string(),
      requests: z.int(),
      prompt_tokens: z.int(),
      completion_tokens: z.int(),
      reasoning_tokens: z.int(),
      usage: z.number(),
      byok_usage_inference: z.number(),
      workspace_id: z.string().optional(),
    }),
  ),
});

/** What OpenRouter's clients expect at /activity: served calls, summed by day, model and provider. */
export async function endpointDays(
  ctx: Context,
  reader: Reader,
  { date, api_key_hash, group_by }: z.output<typeof EndpointQuery>,
): Promise<z.input<typeof EndpointDays>> {
  const { accountId } = reader;
  const period = periodOf({ from: date, to: date }, Date.now() - DAY_MS);
  const filters = confine(reader, { keyHash: api_key_hash });
  await shipJournal(ctx, accountId);
  const rows = await sumByEndpoint(ctx.db, { accountId, ...period, filters });
  const data = rows.map((row) => ({
    date: row.day,
    model: row.model,
    model_permaslug: row.model,
    endpoint_id: `${row.provider}:${row.model}`,
    provider_name: row.provider,
    requests: row.calls,
    prompt_tokens: row.promptTokens,
    completion_tokens: row.completionTokens,
    reasoning_tokens: row.reasoningTokens,
    usage: usdNumber(row.costPico),
    byok_usage_inference: usdNumber(row.byokPico),
    ...(group_by && { workspace_id: accountId }),
  }));
  return { data };
}
