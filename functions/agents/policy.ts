import * as z from "zod";
import { Rulebook } from "../../core/agents/rulebook.ts";
import { TEMPLATES } from "../../core/agents/templates.ts";
import { decideAt } from "../../services/accounts/client.ts";
import {
  errandOf,
  findVersion,
  followPlaybook,
  saveRulebook,
  visibleAgent,
} from "../../services/agents/rulebooks.ts";
import { route } from "../route.ts";
import { agentReply } from "./agents.ts";
import { AGENT, AGENTS, OneAgent, AgentParam as params, RULES } from "./shapes.ts";
import { pageOfVersions, RESTORING, Restoring, VersionPaging, Versions } from "./versions.ts";

const POLICY = `${AGENT}/policy`;

export const listTemplates = route({
  method: "get",
  path: `${AGENTS}/templates`,
  summary: "List the rulebooks to start from",
  access: "public",
  reply: z.object({
    data: z.array(z.object({ id: z.string(), name: z.string(), summary: z.string(), policy: Rulebook })),
  }),
  handle: () => ({ data: TEMPLATES.map(({ rulebook, ...template }) => ({ ...template, policy: rulebook })) }),
});

const getPolicy = route({
  method: "get",
  path: POLICY,
  summary: "Read a key's rulebook",
  access: "read_own",
  params,
  reply: OneAgent,
  handle: ({ ctx, caller, params }) => agentReply(ctx, caller, params.key_hash),
});

const putPolicy = route({
  method: "put",
  path: POLICY,
  summary: "Give a key a rulebook, in place of any that it has",
  access: "manage_team",
  params,
  reads: { body: RULES },
  body: Rulebook,
  reply: OneAgent,
  async handle({ ctx, caller, params, body }) {
    await saveRulebook(ctx, caller, params.key_hash, body);
    return agentReply(ctx, caller, params.key_hash);
  },
});

const deletePolicy = route({
  method: "delete",
  path: POLICY,
  summary: "Remove a key's rulebook. A stop stays",
  access: "manage_team",
  params,
  reply: OneAgent,
  async handle({ ctx, caller, params }) {
    await decideAt(ctx, caller.accountId, "removeRulebook", errandOf(caller, params.key_hash));
    return agentReply(ctx, caller, params.key_hash);
  },
});

const listVersions = route({
  method: "get",
  path: `${POLICY}/versions`,
  summary: "List the rulebooks that a key has had, newest first",
  access: "read_own",
  params,
  query: VersionPaging,
  reply: Versions,
  async handle({ ctx, caller, params, query }) {
    const { line } = await visibleAgent(ctx, caller, params.key_hash);
    return pageOfVersions(ctx, { accountId: caller.accountId, subject: line }, query);
  },
});

const restorePolicy = route({
  method: "post",
  path: `${POLICY}/restore`,
  summary: "Bring back a rulebook that a key has had",
  access: "manage_team",
  params,
  reads: { body: RESTORING },
  body: Restoring,
  reply: OneAgent,
  async handle({ ctx, caller, params: { key_hash: hash }, body }) {
    const { line } = await visibleAgent(ctx, caller, hash);
    await saveRulebook(
      ctx,
      caller,
      hash,
      await findVersion(ctx, caller.accountId, line, body.sha256),
      "restore",
    );
    return agentReply(ctx, caller, hash);
  },
});

const putPlaybook = route({
  method: "put",
  path: `${AGENT}/playbook`,
  summary: "Have a key follow a playbook, or keep its rules as its own",
  access: "manage_team",
  params,
  reads: { body: { class: "setting", use: "Names the playbook.", kept: "In agents and Account.agents." } },
  body: z.strictObject({ playbook_id: z.string().max(100).nullable() }),
  reply: OneAgent,
  async handle({ ctx, caller, params, body }) {
    await followPlaybook(ctx, caller, params.key_hash, body.playbook_id);
    return agentReply(ctx, caller, params.key_hash);
  },
});

export const policyRoutes = [getPolicy, putPolicy, deletePolicy, listVersions, restorePolicy, putPlaybook];
