import { NO_STAKE } from "../../core/account/caps.ts";
import { exhausted } from "../../core/calls/attempt.ts";
import { estimatePromptTokens } from "../../core/calls/meter.ts";
import type { ModelRequest } from "../../core/calls/request.ts";
import type { Offer } from "../../core/catalogue/catalogue.ts";
import { readError } from "../../core/dialects/anthropic/errors.ts";
import { forward } from "../../core/dialects/anthropic/forward.ts";
import { providerHeaders } from "../../core/dialects/providers.ts";
import { tokenCount } from "../../core/dialects/reading.ts";
import { WaybillError } from "../../core/errors.ts";
import { parseObject } from "../../core/json/types.ts";
import type { Approach } from "../../core/lanes/lanes.ts";
import { MAX_ERROR_BYTES } from "../../core/limits.ts";
import { withoutKey } from "../../core/redaction/provider-key.ts";
import { SECOND_MS } from "../../core/time.ts";
import { PROVIDER_COUNTS_A_MINUTE } from "../../core/tokens/limits.ts";
import { randomHex } from "../bytes.ts";
import { providerUrl } from "../catalogue/listing.ts";
import type { Context } from "../context.ts";
import { readText, send } from "../egress.ts";
import { hasRoomIn, type Rate } from "../limiter/rates.ts";
import { planAndAdmit } from "./admission.ts";
import type { Payer } from "./payer.ts";

const COUNT_TIMEOUT_MS = 15 * SECOND_MS;
/** A hold of nothing puts the request through the key's checks, and counts toward its rate. */
const FREE = { stake: NO_STAKE, lesser: null, expectedTokens: 0, holdLifetimeMs: COUNT_TIMEOUT_MS };

/** Bearers cannot be told apart, so they share one limit. Past it they get an estimate, and none is refused. */
const BEARERS: Rate = { of: ["count", "bearers"], rpm: PROVIDER_COUNTS_A_MINUTE, who: "Token bearers" };

interface Count {
  tokens: number;
  source: "provider" | "estimate";
}

/** Counts a prompt for nothing. It goes only where the same request, as a call, could have gone. */
export async function countPrompt(
  ctx: Context,
  asked: { request: ModelRequest; payer: Payer; approach: Approach },
  signal: AbortSignal,
): Promise<Count> {
  const { payer } = asked;
  const id = `count-${randomHex(16)}`;
  const { request, plan } = await planAndAdmit(ctx, { ...asked, id, startedAt: Date.now(), terms: FREE });
  const { offers } = plan;
  ctx.background("release", payer.release(id, null));

  const counter = offers.find(
    ({ model, provider }) => model === offers[0]?.model && provider.dialect === "anthropic",
  );
  // An attested service may be a router, and aci/1 does not hold it to enclaves for a count.
  const mayAsk = counter && !request.lane && (!payer.isAnonymous || (await hasRoomIn(ctx, BEARERS)));
  const counted = mayAsk ? await askProvider(ctx, request, counter, signal) : undefined;
  if (counted !== undefined) return { tokens: counted, source: "provider" };
  return { tokens: estimatePromptTokens(request.size), source: "estimate" };
}

/** Undefined if it does not answer: many servers of the dialect lack this route. */
async function askProvider(
  ctx: Context,
  request: ModelRequest,
  offer: Offer,
  signal: AbortSignal,
): Promise<number | undefined> {
  const { provider } = offer;
  const { path, headers, body } = forward(request, offer);
  const response = await send(ctx.config, {
    url: providerUrl(provider, `${path}/count_tokens`),
    chosenBy: "operator",
    headers: { "content-type": "application/json", ...providerHeaders(provider), ...headers },
    body: JSON.stringify(body),
    signal: AbortSignal.any([signal, AbortSignal.timeout(COUNT_TIMEOUT_MS)]),
  }).catch(() => null);
  if (!response) return undefined;
  const text = (await readText(response, MAX_ERROR_BYTES).catch(() => null)) ?? "";
  if (response.ok) return tokenCount(parseObject(text)?.input_tokens);

  const words = withoutKey(text, provider);
  const { status } = response;
  const refusal = {
    ...readError(status, words),
    upstream: { dialect: provider.dialect, status, body: words },
  };
  if (refusal.code === "rejected") throw new WaybillError(exhausted([], refusal));
  return undefined;
}
