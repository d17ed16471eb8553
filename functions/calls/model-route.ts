import { wishInHeaders } from "../../core/cache/wish.ts";
import { readMaxCost } from "../../core/calls/max-cost.ts";
import type { ClientCodec } from "../../core/dialects/codec.ts";
import { openAiClient } from "../../core/dialects/openai/client.ts";
import type { OpenAiOperation } from "../../core/dialects/openai/parse.ts";
import { fail } from "../../core/errors.ts";
import type { Grant } from "../../core/inventory/declarations.ts";
import { refusingChecks } from "../../core/json-check/request.ts";
import { readDecisionTag } from "../../core/receipts/decision-tag.ts";
import { CHANGE_HEADER } from "../../core/tokens/headers.ts";
import { withApp } from "../../services/apps/payer.ts";
import { lookUp } from "../../services/cache/look-up.ts";
import { keyPayer } from "../../services/calls/payer.ts";
import { type Order, runCall } from "../../services/calls/pipeline.ts";
import { SharedCeiling } from "../../services/compose/ceiling.ts";
import { runOnce } from "../../services/idempotency/run-once.ts";
import { JsonCheck } from "../../services/json-check/json-check.ts";
import { runChecked } from "../../services/json-check/repair.ts";
import { runWithTokens } from "../../services/tokens/payer.ts";
import { unpaidOf } from "../../services/x402/quotes.ts";
import { sellCall } from "../../services/x402/sell.ts";
import { APPROVAL, waitingOf } from "../agents/header.ts";
import { APP, splitApp } from "../apps/header.ts";
import { approachOf, LANE } from "../lanes/approach.ts";
import { PROJECT, projectOf } from "../projects/header.ts";
import { type HeaderGrant, type Keyless, type Route, route } from "../route.ts";
import { TRACEPARENT } from "../shaping/traceparent.ts";
import { PAYMENT_GRANTS } from "../x402/buyers.ts";

interface ModelRoute
  extends Required<Pick<Route, "path" | "summary" | "body" | "reply">>,
    Pick<Route, "errors"> {
  client: ClientCodec;
  headers?: HeaderGrant[];
  /** Whether it takes `json_check`. Any other route refuses that field. */
  checksJson?: boolean;
}

const PROMPT: Grant = {
  class: "content",
  use: "Read in memory to check it, price it and send it to a provider. The answer is read in memory to meter it and pass it on.",
  kept: "Counts, codes and salted hashes, in generations and ledger. None of the text, unless the caller asks for the answer to be kept, sealed, by a `cache` field or by the headers listed for this route.",
};

const IDEMPOTENCY_KEY: HeaderGrant = {
  names: ["idempotency-key"],
  class: "setting",
  use: "Makes a retry of the same request give the first reply, with no second charge.",
  kept: "For 24 hours, in a Guard: digests of it and of the request, and the reply, all under a key derived from the caller's API key.",
};

const CACHE: HeaderGrant = {
  names: ["x-waybill-cache", "x-waybill-cache-ttl"],
  class: "setting",
  use: "Asks for the response cache, as the body's `cache` field does: exact or semantic, and for how many seconds.",
  kept: "For the ttl, in a Cache object or Redis: a digest of the request, and the provider's reply, both under a key derived from the caller's API key.",
};

export const DECISION_TAG: HeaderGrant = {
  names: ["x-waybill-decision-tag"],
  class: "setting",
  use: "A SHA-256 of the caller's own, which is signed into the receipt. Anything but 64 hex digits is refused.",
  kept: "In the receipt, as it was sent. Unless the caller salted it, it can confirm a guess at what was hashed.",
};

export const MAX_COST: HeaderGrant = {
  names: ["x-waybill-max-cost"],
  class: "setting",
  use: "The most that this request may cost, in USD, over all the calls that it makes.",
  kept: "Nothing of its own. It is a part of the request that an Idempotency-Key's digest covers, and a charge that was cut down to it shows it.",
};

const CHANGE: HeaderGrant = {
  names: [CHANGE_HEADER],
  class: "setting",
  use: "For a call paid with blind tokens: an epoch, and blinded requests for its change.",
  kept: "The signatures that were given, in token_spends, until the change expires.",
};

const CHAT_ONLY = "is for /v1/chat/completions and /api/v1/chat/completions. Leave it out.";
const NEEDS_A_KEY = "needs an API key, and not blind tokens or x402. Leave it out.";

/** These are no part of the request that is paid for. */
const ABOUT_PAYING = [IDEMPOTENCY_KEY, CHANGE, APPROVAL, ...PAYMENT_GRANTS].flatMap(({ names }) => names);

/** A payment is made once and bounds its call, so it needs none of them. */
const NOT_FOR_SALE = ["Idempotency-Key", "X-Waybill-Max-Cost", "X-Waybill-Change"];

const PREFIXES = { openai: "/v1", openrouter: "/api/v1" } as const;

/** A route that calls a model. All that differs between them is the client's codec. */
export function modelRoute({ client, headers: granted = [], checksJson, ...declared }: ModelRoute): Route {
  const orderOf = ({
    body,
    headers: all,
    arrival,
    signal,
  }: Pick<Keyless, "body" | "headers" | "arrival" | "signal">) => {
    const sent = Object.entries(splitApp(all).headers).filter(([name]) => !ABOUT_PAYING.includes(name));
    const headers = Object.fromEntries(sent);
    return {
      client: refusingChecks(client, checksJson ? NEEDS_A_KEY : CHAT_ONLY),
      body,
      headers,
      signal,
      approach: approachOf(headers, arrival),
      decisionTag: readDecisionTag(headers["x-waybill-decision-tag"]),
    };
  };
  return route({
    ...declared,
    method: "post",
    access: "call",
    streamType: client.streamType,
    reads: {
      body: PROMPT,
      headers: [
        ...granted,
        IDEMPOTENCY_KEY,
        CACHE,
        LANE,
        PROJECT,
        DECISION_TAG,
        MAX_COST,
        APPROVAL,
        CHANGE,
        APP,
        TRACEPARENT,
        ...PAYMENT_GRANTS,
      ],
    },
    sell(input) {
      const { ctx, headers, origin } = input;
      const needless = NOT_FOR_SALE.find((name) => name.toLowerCase() in headers);
      if (needless) fail("invalid_request", `${needless} is not for a call paid with x402. Leave it out.`);
      return sellCall(ctx, unpaidOf(orderOf(input), origin(), declared.path), headers);
    },
    handle(input) {
      const { ctx, caller } = input;
      const {
        "idempotency-key": idempotencyKey,
        [CHANGE_HEADER]: change,
        "x-agent-approval": approval,
      } = input.headers;
      const unpaid = orderOf(input);
      const { headers } = unpaid;
      const inHeaders = wishInHeaders(headers["x-waybill-cache"], headers["x-waybill-cache-ttl"]);
      const maxCostPico = readMaxCost(headers["x-waybill-max-cost"]);
      // A kept reply is sealed under an API key, so a token bearer has neither retries nor the cache.
      if ("tokens" in caller) {
        if (maxCostPico !== null)
          fail(
            "invalid_request",
            "X-Waybill-Max-Cost needs an API key. Leave it out: tokens bound a call by their value.",
          );
        if (idempotencyKey === undefined)
          return runWithTokens(ctx, { ...unpaid, onBodyRead: input.releaseBody }, caller, change);
        const message = "An Idempotency-Key needs an API key. Leave it out: a token is never spent twice.";
        return fail("invalid_request", message);
      }
      if (change !== undefined)
        fail("invalid_request", "X-Waybill-Change is for a call paid with blind tokens. Leave it out.");
      const payer = withApp(keyPayer(ctx, caller, projectOf(headers)), splitApp(input.headers).named);
      const order: Order = {
        ...unpaid,
        payer: new SharedCeiling(maxCostPico).over(payer),
        waiting: waitingOf(approval),
        onBodyRead: input.releaseBody,
        lookUp(request) {
          const wish = request.cache ?? inHeaders;
          return wish ? lookUp(ctx, { caller, route: declared.path, request, wish }) : null;
        },
      };
      const check = checksJson ? new JsonCheck({ ...order, client }, idempotencyKey === undefined) : null;
      if (idempotencyKey === undefined) return check ? runChecked(ctx, check) : runCall(ctx, order);
      return runOnce(ctx, check?.order ?? order, { caller, idempotencyKey, route: declared.path });
    },
  });
}

/** In OpenAI's shape under `/v1`, and in OpenRouter's under `/api/v1`. */
export function modelRoutes({
  path,
  operation,
  ...declared
}: Omit<ModelRoute, "client"> & { operation: OpenAiOperation }): Route[] {
  return (["openai", "openrouter"] as const).map((flavour) =>
    modelRoute({ ...declared, path: PREFIXES[flavour] + path, client: openAiClient(operation, flavour) }),
  );
}
