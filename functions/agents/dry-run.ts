import * as z from "zod";
import type { CallIntent } from "../../core/agents/intent.ts";
import { MAX_JUDGED_TOOLS } from "../../core/agents/limits.ts";
import { DECISIONS, Reasons } from "../../core/agents/reasons.ts";
import { Label, Rulebook } from "../../core/agents/rulebook.ts";
import { fail } from "../../core/errors.ts";
import { LANES } from "../../core/lanes/lanes.ts";
import { Usd } from "../../core/money/amounts.ts";
import { decideAt } from "../../services/accounts/client.ts";
import { errandOf } from "../../services/agents/rulebooks.ts";
import { route } from "../route.ts";
import { ActionFields, AGENT, AgentParam, toAction } from "./shapes.ts";

const CallFields = z.strictObject({
  model: Label.describe("Its id in the catalogue."),
  lane: z.enum(LANES).default("public"),
  tools: z.array(Label).max(MAX_JUDGED_TOOLS).default([]),
  max_output_tokens: z.int().nonnegative().default(0),
  max_cost_usd: Usd.optional().describe("Its worst case. Default: 0."),
});

function toCall({
  model,
  lane,
  tools,
  max_output_tokens,
  max_cost_usd,
}: z.output<typeof CallFields>): CallIntent {
  return {
    kind: "call",
    models: [model],
    lane,
    tools,
    outputTokens: max_output_tokens,
    costPico: max_cost_usd ?? 0n,
  };
}

export const dryRun = route({
  method: "post",
  path: `${AGENT}/dry-run`,
  summary: "Ask what a rulebook would say to a call or an action now",
  access: "read_own",
  params: AgentParam,
  reads: { body: { class: "setting", use: "Judged in memory.", kept: "Nothing." } },
  body: z
    .strictObject({
      call: CallFields,
      action: ActionFields,
      policy: Rulebook.describe("A draft, in place of the agent's own."),
    })
    .partial(),
  reply: z.object({ data: z.object({ decision: z.enum(DECISIONS), reasons: Reasons }) }),
  async handle({ ctx, caller, params, body: { call, action, policy = null } }) {
    const intent = call && !action ? toCall(call) : action && !call && toAction(action);
    if (!intent) fail("invalid_request", "Give either call or action.");
    return {
      data: await decideAt(
        ctx,
        caller.accountId,
        "dryRun",
        errandOf(caller, params.key_hash),
        intent,
        policy,
      ),
    };
  },
});
