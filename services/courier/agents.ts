import type { Context } from "../context.ts";
import type { Agent } from "./agent.ts";
import { ModelAgent } from "./model.ts";
import type { Binding } from "./setup.ts";

export async function agentFor(ctx: Context, { id, agent, token }: Binding): Promise<Agent> {
  if (agent.kind === "model") return new ModelAgent(ctx, id, agent);
  // Its SDK is large, and no other part of the gateway should wait for it to load.
  const { A2aAgent } = await import("./a2a/agent.ts");
  return new A2aAgent(ctx, { url: agent.url, token });
}
