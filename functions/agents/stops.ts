import * as z from "zod";
import type { StopOrder } from "../../core/agents/stops.ts";
import type { Grant } from "../../core/inventory/declarations.ts";
import { storedLine } from "../../core/text.ts";
import { MINUTE_MS } from "../../core/time.ts";
import { decideAt } from "../../services/accounts/client.ts";
import { errandOf } from "../../services/agents/rulebooks.ts";
import { route } from "../route.ts";
import { agentReply } from "./agents.ts";
import { AGENT, AGENTS, AgentParam, OneAgent } from "./shapes.ts";

const STOPPING: Grant = {
  class: "setting",
  use: "Says why, and for how long.",
  kept: "In agents and Account.agents, until the stop ends. The time is also in audit and agent_events.",
};

const Stopping = z
  .strictObject({
    reason: storedLine(160).nullable(),
    until: z.iso
      .datetime({ offset: true, error: "must be a time with a zone, such as 2030-01-31T00:00:00Z" })
      .transform(Date.parse)
      .nullable(),
    minutes: z.int().positive().describe("In place of until."),
  })
  .partial()
  .refine(({ until, minutes }) => !until || !minutes, "give until or minutes, and not both")
  .optional();

function toOrder({ reason = null, until = null, minutes }: z.output<typeof Stopping> = {}): StopOrder {
  return { reason, until: minutes ? Date.now() + minutes * MINUTE_MS : until };
}

const Changed = z.object({
  data: z.object({ key_hashes: z.array(z.string()).describe("Those that it changed.") }),
});

export const stopAll = route({
  method: "post",
  path: `${AGENTS}/stop-all`,
  summary: "Stop every key that has a rulebook",
  access: "manage_keys",
  reads: { body: STOPPING },
  body: Stopping,
  reply: Changed,
  handle: async ({ ctx, caller, body }) => ({
    data: { key_hashes: await decideAt(ctx, caller.accountId, "stopAll", toOrder(body), caller.keyHash) },
  }),
});

export const resumeAll = route({
  method: "post",
  path: `${AGENTS}/resume-all`,
  summary: "Resume every agent but those that their own rulebooks stopped",
  access: "manage_team",
  reply: Changed,
  handle: async ({ ctx, caller }) => ({
    data: { key_hashes: await decideAt(ctx, caller.accountId, "resumeAll", caller.keyHash) },
  }),
});

export const kill = route({
  method: "post",
  path: `${AGENT}/kill`,
  summary: "Stop a key and its sessions, and end their streams",
  access: "manage_keys",
  params: AgentParam,
  reads: { body: STOPPING },
  body: Stopping,
  reply: OneAgent,
  async handle({ ctx, caller, params, body }) {
    await decideAt(ctx, caller.accountId, "stopAgent", errandOf(caller, params.key_hash), toOrder(body));
    return agentReply(ctx, caller, params.key_hash);
  },
});

export const resume = route({
  method: "post",
  path: `${AGENT}/resume`,
  summary: "Resume a key that was stopped",
  access: "manage_team",
  params: AgentParam,
  reply: OneAgent,
  async handle({ ctx, caller, params }) {
    await decideAt(ctx, caller.accountId, "resumeAgent", errandOf(caller, params.key_hash));
    return agentReply(ctx, caller, params.key_hash);
  },
});
