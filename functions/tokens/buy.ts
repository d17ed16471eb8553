import * as z from "zod";
import { fail, WaybillError, withBilling } from "../../core/errors.ts";
import type { Grant } from "../../core/inventory/declarations.ts";
import { parseJsonBody } from "../../core/json/parse.ts";
import { validate } from "../../core/json/validate.ts";
import { decodeRequest, fromText, REQUEST_BYTES, toText } from "../../core/tokens/codec.ts";
import { epochAt } from "../../core/tokens/epochs.ts";
import { Purchased, PurchaseRequest, TOKEN_PATHS } from "../../core/tokens/formats.ts";
import { gatherWithin } from "../../services/bytes.ts";
import type { Context } from "../../services/context.ts";
import type { KeyHolder } from "../../services/keys/api-keys.ts";
import { keysOf } from "../../services/tokens/keys.ts";
import { buy } from "../../services/tokens/purchase.ts";
import { errorStyleOf, problemResponse } from "../middleware/errors.ts";
import { PROJECT, projectOf } from "../projects/header.ts";
import { type CallerFor, route } from "../route.ts";

const REQUEST_TYPE = "application/private-token-request";
const RESPONSE_TYPE = "application/private-token-response";
const Bytes = z.string().meta({ format: "binary" });

const BLINDED: Grant = {
  class: "setting",
  use: "Blinded requests, which are charged for and signed. They say nothing about the tokens that they become.",
  kept: "Their value, in ledger and token_flows, and a digest of each, in token_sales.",
};

export const buyTokens = route({
  method: "post",
  path: TOKEN_PATHS.buy,
  summary: "Buy blind tokens",
  access: "call",
  reads: { body: BLINDED, headers: [PROJECT] },
  body: PurchaseRequest,
  reply: z.object({ data: Purchased }),
  handle: async ({ ctx, caller, body, headers }) => ({
    data: await buy(ctx, buyerOf(caller), validate(PurchaseRequest, parseJsonBody(body)), projectOf(headers)),
  }),
});

export const requestToken = route({
  method: "post",
  path: TOKEN_PATHS.request,
  summary: "Buy one blind token, as in RFC 9578",
  access: "call",
  reads: { body: BLINDED, streamedAs: REQUEST_TYPE, headers: [PROJECT] },
  body: Bytes,
  reply: Bytes,
  replyType: RESPONSE_TYPE,
  async handle({ ctx, caller, body, headers: sent }) {
    const buyer = buyerOf(caller);
    // One that is too long is refused below, as an empty one is.
    const bytes = (await gatherWithin(body, REQUEST_BYTES)) ?? new Uint8Array();
    try {
      const order = { epoch: await epochOf(ctx, bytes), requests: [toText(bytes)] };
      const { signatures } = await buy(ctx, buyer, order, projectOf(sent));
      const headers = { "content-type": RESPONSE_TYPE, "cache-control": "no-store" };
      return new Response(fromText(signatures.join()), { headers });
    } catch (error) {
      return unprocessable(error);
    }
  },
});

function buyerOf(caller: CallerFor<"call">): KeyHolder {
  if (!("tokens" in caller)) return caller;
  return fail("invalid_api_key", `Buying takes an API key. To trade tokens, use ${TOKEN_PATHS.exchange}.`);
}

/** The RFC's request names no epoch. One for last week's keys may be the repeat of a purchase. */
async function epochOf(ctx: Context, bytes: Uint8Array): Promise<number> {
  const epoch = epochAt(Date.now());
  const truncatedId = decodeRequest(bytes)?.truncatedKeyId;
  const has = async (which: number) =>
    (await keysOf(ctx, which))?.keys.some(({ id }) => id.at(-1) === truncatedId);
  return !(await has(epoch)) && (await has(epoch - 1)) ? epoch - 1 : epoch;
}

/** RFC 9578, section 6.2, asks for 422. */
function unprocessable(error: unknown): Response {
  const problem = error instanceof WaybillError ? error.problem : null;
  if (problem?.type !== "invalid_request" && problem?.type !== "token_key_retired") throw error;
  const style = errorStyleOf({ path: TOKEN_PATHS.request });
  const { body, headers } = problemResponse({ ...problem, message: withBilling(problem) }, style);
  return new Response(body, { status: 422, headers });
}
