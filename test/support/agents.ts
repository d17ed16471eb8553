import { clientOf } from "./client.ts";

/** An offer's spec, with which every call is held and charged at exactly a cent. */
export const A_CENT = { pricing: { prompt: "0", completion: "0", request: "0.01" } };

export const APPROVALS = "/api/v1/agents/approvals";
export const DECISIONS = "/api/v1/guard/decisions";

/** A new key with a rulebook. `path` is its place under /api/v1/agents. */
export async function addAgent(owner, rulebook = {}, fields = {}) {
  const key = await owner.newKey(fields);
  const path = `/api/v1/agents/${key.hash}`;
  await owner.data("PUT", `${path}/policy`, rulebook);
  return { ...key, path };
}

export async function openSession(agent, fields) {
  const { json, text } = await agent.request("POST", "/api/v1/sessions", fields);
  if (!json.key) throw new Error(text);
  return { ...clientOf(agent.url, json.key), hash: json.data.id, path: `/api/v1/sessions/${json.data.id}` };
}

export const approved = (id) => ({ headers: { "x-agent-approval": id } });

/** A reply in a line: its status, and any error's type and reasons. */
export function told({ status, error }) {
  return [status, error?.type, ...(error?.reasons ?? []).map(({ code }) => code)].filter(Boolean).join(" ");
}

/** Makes a call that needs an approval, and gives the approval's id. */
export async function askFor(agent, model, more) {
  const reply = await agent.chat(model, more);
  if (!reply.error?.approval_id) throw new Error(reply.text);
  return reply.error.approval_id;
}
