import * as z from "zod";
import { MAX_APPROVERS } from "../../core/agents/limits.ts";
import { storedLine } from "../../core/text.ts";
import { decideAt } from "../../services/accounts/client.ts";
import { duplicateAgent } from "../../services/agents/duplicate.ts";
import { errandOf, visibleAgent } from "../../services/agents/rulebooks.ts";
import type { Context } from "../../services/context.ts";
import type { KeyHolder } from "../../services/keys/api-keys.ts";
import { NewKey, presentKey } from "../keys/shapes.ts";
import { route } from "../route.ts";
import { givenOnly } from "../shapes.ts";
import { AGENT, AGENTS, Agent, AgentParam, OneAgent, presentAgent } from "./shapes.ts";

export async function agentReply(ctx: Context, caller: KeyHolder, hash: string) {
  return { data: presentAgent(await visibleAgent(ctx, caller, hash)) };
}

const listAgents = route({
  method: "get",
  path: AGENTS,
  summary: "List the keys that have a rulebook or are stopped",
  access: "read_team",
  reply: z.object({ data: z.array(Agent) }),
  handle: async ({ ctx, caller }) => ({
    data: (await decideAt(ctx, caller.accountId, "listAgents", caller.keyHash)).map(presentAgent),
  }),
});

const getAgent = route({
  method: "get",
  path: AGENT,
  summary: "Read an agent's rulebook, state and spending",
  access: "read_own",
  params: AgentParam,
  reply: OneAgent,
  handle: ({ ctx, caller, params }) => agentReply(ctx, caller, params.key_hash),
});

const editAgent = route({
  method: "patch",
  path: AGENT,
  summary: "Choose an agent's approvers, or when its silence is told",
  access: "manage_team",
  params: AgentParam,
  reads: {
    body: { class: "setting", use: "Sets those two.", kept: "All of it, in agents and Account.agents." },
  },
  body: z
    .strictObject({
      approvers: z
        .array(z.string().max(100))
        .min(1)
        .max(MAX_APPROVERS)
        .nullable()
        .describe("Members' ids and keys' hashes. Null for whoever can change its rules."),
      quiet_after_hours: z.int().min(1).max(720).nullable(),
    })
    .partial(),
  reply: OneAgent,
  async handle({ ctx, caller, params, body }) {
    const edit = givenOnly({ approvers: body.approvers, quietAfterHours: body.quiet_after_hours });
    await decideAt(ctx, caller.accountId, "editAgent", errandOf(caller, params.key_hash), edit);
    return agentReply(ctx, caller, params.key_hash);
  },
});

const duplicate = route({
  method: "post",
  path: `${AGENT}/duplicate`,
  summary: "Make a new key with an agent's settings and rules",
  access: "manage_team",
  params: AgentParam,
  reads: { body: { class: "setting", use: "Names the new key.", kept: "In api_keys and Account.keys." } },
  body: z.strictObject({ name: storedLine(100).optional() }).optional(),
  reply: NewKey,
  status: 201,
  async handle({ ctx, caller, params, body }) {
    const { key, state } = await duplicateAgent(ctx, caller, params.key_hash, body?.name);
    return { data: presentKey(state, caller.accountId), key };
  },
});

export const oneAgentRoutes = [listAgents, getAgent, editAgent, duplicate];
