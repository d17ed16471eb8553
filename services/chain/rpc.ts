import { WaybillError } from "../../core/errors.ts";
import { objectOrEmpty, parseObject } from "../../core/json/types.ts";
import { SECOND_MS } from "../../core/time.ts";
import type { Config } from "../../core/variables.ts";
import { readText, send } from "../egress.ts";
import { log } from "../log.ts";
import { withDeadline } from "../within.ts";

const TIMEOUT_MS = 10 * SECOND_MS;
const MAX_REPLY_BYTES = 16 * 1024 * 1024;

/** How nodes say that a call ran and failed. Not all of them give the code 3. */
const RAN_AND_FAILED = /revert|out of gas|outofgas|gas required exceeds|invalid opcode|InvalidFEOpcode/i;

/** The node ran the call, and it failed. */
export class Reverted extends Error {
  override readonly name = "Reverted";
  readonly code = 3;
}

/** A node's URL has its key in it, and its errors may quote that. So neither goes any further than this. */
export async function askNode(config: Config, method: string, params: unknown = []): Promise<unknown> {
  const { status, text } = await exchange(config, JSON.stringify({ jsonrpc: "2.0", id: 1, method, params }));
  const reply = parseObject(text ?? "") ?? {};
  if (status === 200 && "result" in reply && !reply.error) return reply.result;
  const { code, message } = objectOrEmpty(reply.error);
  if (code === 3 || RAN_AND_FAILED.test(String(message))) throw new Reverted();
  log("chain_failed", { method, code: typeof code === "number" ? code : status });
  throw chainUnavailable("The chain's node did not answer. Try again shortly.");
}

export function chainUnavailable(message: string): WaybillError {
  return new WaybillError({ type: "chain_unavailable", message, retryAfter: "5" });
}

function exchange(config: Config, body: string): Promise<{ status: number | null; text: string | null }> {
  const url = new URL(config.CHAIN_RPC_URL ?? "");
  const headers: Record<string, string> = { "content-type": "application/json" };
  // Some nodes take their key as a password, which fetch would refuse in a URL.
  if (url.username || url.password)
    headers.authorization = `Basic ${btoa(decodeURIComponent(`${url.username}:${url.password}`))}`;
  Object.assign(url, { username: "", password: "" });
  return withDeadline(TIMEOUT_MS, async (signal) => {
    const response = await send(config, { url: url.href, chosenBy: "operator", headers, body, signal });
    return { status: response.status, text: await readText(response, MAX_REPLY_BYTES) };
  }).catch(() => ({ status: null, text: null }));
}
