import { createHash } from "node:crypto";
import { entryBody } from "../../core/audit/chain.ts";
import { A_CENT, addAgent } from "./agents.ts";
import { rotated } from "./shaping.ts";

export const VERIFY = "/api/v1/agents/certificates/verify";
export const CALL = { policy: "", models: ["a/one"], lane: "public", max_tokens: 1, max_pico: "1" };

export const sha256 = (...parts) =>
  createHash("sha256")
    .update(Buffer.concat(parts.map((part) => Buffer.from(part))))
    .digest();

export function recordSteps(gateway) {
  async function open(rulebook = {}, at = gateway) {
    const [account, { model }] = [await at.account(), await at.offer({ spec: A_CENT })];
    return { account, model, agent: await addAgent(account, rulebook) };
  }

  async function rotate(account, agent) {
    const next = await rotated(account, agent);
    return { ...next, path: `/api/v1/agents/${next.hash}` };
  }

  const keysOf = () => gateway.anonymous.data("GET", "/.well-known/jwks.json");

  /** A key whose chain begins with these events, each with its age. The chain is then given a rulebook. */
  async function withPast(account, events) {
    const key = await account.newKey();
    const given = events.map(({ ageMs, action, details = {} }, index) => ({
      at: Date.now() - ageMs,
      body: entryBody({ actor: key.hash, action, subject: `old-${index}`, details }),
    }));
    const append = "insert into agent_events select * from chain_extend($1, $2::jsonb)";
    await gateway.db.sql(append, `agent:${key.hash}`, JSON.stringify(given));
    const path = `/api/v1/agents/${key.hash}`;
    await account.data("PUT", `${path}/policy`, {});
    return { ...key, path };
  }

  return { open, rotate, keysOf, withPast };
}
