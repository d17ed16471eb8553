import { A_CENT, told } from "./agents.ts";
import { probeOf } from "./probe.ts";

export const DENIED = "403 agent_policy_denied";

export async function calls(client, model, count) {
  const replies = [];
  while (replies.length < count) replies.push(told(await client.chat(model)));
  return replies;
}

export function agentSteps(gateway) {
  const open = async (offer = { spec: A_CENT }) => ({
    account: await gateway.account(),
    provider: await gateway.offer(offer),
  });

  const skip = (ms) => probeOf(gateway).skip(ms);
  const ring = ({ id }) => probeOf(gateway).object("ACCOUNTS", id).ring();

  return { open, skip, ring };
}
