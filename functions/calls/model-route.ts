import type { ClientCodec } from "../../core/dialects/codec.ts";
import { openAiClient } from "../../core/dialects/openai/client.ts";
import type { OpenAiOperation } from "../../core/dialects/openai/parse.ts";
import type { Grant } from "../../core/inventory/declarations.ts";
import { keyPayer } from "../../services/calls/payer.ts";
import { runCall } from "../../services/calls/pipeline.ts";
import { runOnce } from "../../services/idempotency/run-once.ts";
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
  kept: "Counts, codes and salted hashes, in generations and ledger. None of the text.",
};

const IDEMPOTENCY_KEY: HeaderGrant = {
  names: ["idempotency-key"],
  class: "setting",
  use: "Makes a retry of the same request give the first reply, with no second charge.",
  kept: "For 24 hours, in a Guard: digests of it and of the request, and the reply, all under a key derived from the caller's API key.",
};

const PREFIXES = { openai: "/v1", openrouter: "/api/v1" } as const;

/** A route that calls a model. All that differs between them is the client's codec. */
export function modelRoute({ client, headers: granted = [], ...declared }: ModelRoute): Route {
  return route({
    ...declared,
    method: "post",
    access: "call",
    streamType: client.streamType,
    reads: { body: PROMPT, headers: [...granted, IDEMPOTENCY_KEY] },
    handle({ ctx, caller, body, headers: { "idempotency-key": idempotencyKey, ...headers }, signal }) {
      const order = { client, body, headers, signal, payer: keyPayer(ctx, caller) };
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
