import * as z from "zod";
import { kind, Time, Usd, words } from "./kind.ts";

const Asked = z.object({
  approval_id: z.string(),
  key_hash: z.string(),
  models: z.array(z.string()).describe("Empty for an action."),
  action: z.string().nullable(),
  max_usd: Usd,
  reasons: z.array(z.string()),
  expires_at: Time,
});

function wishOf({ models, action, max_usd }: z.output<typeof Asked>): string {
  return action ? `take the action ${action}, for $${max_usd}` : `call ${models[0]}, for up to $${max_usd}`;
}

export const AGENT_KINDS = {
  approval_requested: kind({
    title: "Approval wanted",
    when: "An agent's rulebook asks for an approval.",
    isUrgent: true,
    data: Asked,
    say: (data, nameOf) => `The agent ${nameOf(data.key_hash)} asks to ${wishOf(data)}.`,
  }),
  approval_reminder: kind({
    title: "Approval reminder",
    when: "An approval has waited ten of its 15 minutes.",
    isUrgent: true,
    data: Asked,
    say: (data, nameOf) => `The agent ${nameOf(data.key_hash)} is still waiting to ${wishOf(data)}.`,
  }),
  approval_decided: kind({
    title: "Approval decided",
    when: "An approver approves or denies an agent's request.",
    isUrgent: true,
    data: z.object({
      approval_id: z.string(),
      key_hash: z.string(),
      status: z.enum(["approved", "denied"]),
      actor: z.string(),
    }),
    say: ({ key_hash, status, actor }, nameOf) =>
      `A request of the agent ${nameOf(key_hash)} was ${status} by ${nameOf(actor)}.`,
  }),
  agent_stopped: kind({
    title: "Agent stopped",
    when: "An agent is stopped, by its owner or by its rulebook.",
    data: z.object({
      key_hash: z.string(),
      cause: z.string().describe("owner, breach, or breaker: and the breaker's name."),
      actor: z.string(),
      until: Time.nullable(),
    }),
    say({ key_hash, cause, actor, until }, nameOf) {
      const by = cause === "owner" ? nameOf(actor) : `its rulebook (${words(cause).replace(":", ": ")})`;
      return `The agent ${nameOf(key_hash)} was stopped by ${by}${until ? `, until ${until}` : ""}.`;
    },
  }),
  agent_quiet: kind({
    title: "Quiet agent",
    when: "An agent has asked for nothing for as long as its quiet_after_hours.",
    data: z.object({ key_hash: z.string(), active_at: Time }),
    say: ({ key_hash, active_at }, nameOf) =>
      `The agent ${nameOf(key_hash)} has been quiet since ${active_at}.`,
  }),
};
