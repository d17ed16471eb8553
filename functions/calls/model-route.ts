import { wishInHeaders } from "../../core/cache/wish.ts";
import type { ClientCodec } from "../../core/dialects/codec.ts";
import { openAiClient } from "../../core/dialects/openai/client.ts";
import type { OpenAiOperation } from "../../core/dialects/openai/parse.ts";
import type { Grant } from "../../core/inventory/declarations.ts";
import { readDecisionTag } from "../../core/receipts/decision-tag.ts";
import { lookUp } from "../../services/cache/look-up.ts";
import { keyPayer } from "../../services/calls/payer.ts";
import { type Order, runCall } from "../../services/calls/pipeline.ts";
import { runOnce } from "../../services/idempotency/run-once.ts";
import { approachOf, LANE, PROJECT } from "../lanes/approach.ts";
import { type HeaderGrant, type Route, route } from "../route.ts";

interface ModelRoute
  extends Required<Pick<Route, "path" | "summary" | "body" | "reply">>,
    Pick<Route, "errors"> {
  client: ClientCodec;
  headers?: HeaderGrant[];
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

const DECISION_TAG: HeaderGrant = {
  names: ["x-waybill-decision-tag"],
  class: "setting",
  use: "A SHA-256 of the caller's own, which is signed into the receipt. Anything but 64 hex digits is refused.",
  kept: "In the receipt, as it was sent. Unless the caller salted it, it can confirm a guess at what was hashed.",
};

const PREFIXES = { openai: "/v1", openrouter: "/api/v1" } as const;

/** A route that calls a model. All that differs between them is the client's codec. */
export function modelRoute({ client, headers: granted = [], ...declared }: ModelRoute): Route {
  return route({
    ...declared,
    method: "post",
    access: "call",
    streamType: client.streamType,
    reads: { body: PROMPT, headers: [...granted, IDEMPOTENCY_KEY, CACHE, LANE, PROJECT, DECISION_TAG] },
    handle({
      ctx,
      caller,
      body,
      headers: { "idempotency-key": idempotencyKey, ...headers },
      arrival,
      signal,
    }) {
      const inHeaders = wishInHeaders(headers["x-waybill-cache"], headers["x-waybill-cache-ttl"]);
      const order: Order = {
        client,
        body,
        headers,
        signal,
        approach: approachOf(headers, arrival),
        decisionTag: readDecisionTag(headers["x-waybill-decision-tag"]),
        payer: keyPayer(ctx, caller),
        lookUp(request) {
          const wish = request.cache ?? inHeaders;
          return wish ? lookUp(ctx, { caller, route: declared.path, request, wish }) : null;
        },
      };
      if (idempotencyKey === undefined) return runCall(ctx, order);
      return runOnce(ctx, order, { caller, idempotencyKey, route: declared.path });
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
