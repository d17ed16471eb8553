import * as z from "zod";
import { Bytes32, type Hex } from "../../core/chain/values.ts";
import { parseObject } from "../../core/json/types.ts";
import { SECOND_MS } from "../../core/time.ts";
import { type Payment, payloadOf, requirementsOf, type Terms } from "../../core/x402/protocol.ts";
import type { Chain } from "../chain/chain.ts";
import { sendTransaction } from "../chain/senders.ts";
import type { Context } from "../context.ts";
import { readText, send } from "../egress.ts";
import { log } from "../log.ts";
import { withDeadline } from "../within.ts";
import { idOf } from "./verify.ts";

const FACILITATOR_MS = 60 * SECOND_MS;
const MAX_REPLY_BYTES = 64 * 1024;

/** What became of an authorization that was handed on. */
export type Carriage =
  | { kind: "sent"; hash: Hex }
  | { kind: "not_sent"; fault: "invalid_transaction_state" | "unexpected_settle_error" }
  | { kind: "unknown" };

export async function byOurRelay(ctx: Context, chain: Chain, { authorization }: Payment): Promise<Carriage> {
  const call = chain.erc20.relay(authorization);
  const dispatch = await sendTransaction(ctx, "relay", idOf(chain, authorization), call).catch(() => null);
  if (!dispatch) return { kind: "unknown" };
  if (dispatch.kind === "signed") return { kind: "sent", hash: dispatch.hash };
  const wouldFail = dispatch.kind === "deferred" && dispatch.obstacle === "would_fail";
  return { kind: "not_sent", fault: wouldFail ? "invalid_transaction_state" : "unexpected_settle_error" };
}

const Settled = z.object({ success: z.boolean(), transaction: Bytes32.nullable().catch(null) });

/** Its word is not taken for anything: the chain is asked about the transaction that it names. */
export async function byFacilitator({ config }: Context, payment: Payment, terms: Terms): Promise<Carriage> {
  const { X402_FACILITATOR_URL: base = "", X402_FACILITATOR_TOKEN: token } = config;
  const url = new URL(base);
  url.pathname = `${url.pathname.replace(/\/+$/, "")}/settle`;
  const headers = { "content-type": "application/json", ...(token && { authorization: `Bearer ${token}` }) };
  const body = JSON.stringify({
    x402Version: payment.version,
    paymentPayload: payloadOf(payment, terms),
    paymentRequirements: requirementsOf(terms, payment.version),
  });
  const { status, text } = await withDeadline(FACILITATOR_MS, async (signal) => {
    const response = await send(config, { url: url.href, chosenBy: "operator", headers, body, signal });
    return { status: response.status, text: await readText(response, MAX_REPLY_BYTES) };
  }).catch(() => ({ status: null, text: null }));
  const { data } = Settled.safeParse(parseObject(text ?? ""));
  if (data?.transaction) return { kind: "sent", hash: data.transaction };
  log("chain_failed", { method: "facilitator", code: status });
  return data?.success === false
    ? { kind: "not_sent", fault: "unexpected_settle_error" }
    : { kind: "unknown" };
}
