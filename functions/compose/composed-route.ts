import * as z from "zod";
import { readMaxCost } from "../../core/calls/max-cost.ts";
import { Bill } from "../../core/compose/leg.ts";
import { MAX_COMPOSED_BYTES, MAX_COMPOSED_HEAP_BYTES } from "../../core/compose/requests.ts";
import { fail } from "../../core/errors.ts";
import type { Grant } from "../../core/inventory/declarations.ts";
import type { JsonObject } from "../../core/json/types.ts";
import { validate } from "../../core/json/validate.ts";
import { readDecisionTag } from "../../core/receipts/decision-tag.ts";
import { CHANGE_HEADER } from "../../core/tokens/headers.ts";
import { withApp } from "../../services/apps/payer.ts";
import { countedBody } from "../../services/calls/delivery.ts";
import { keyPayer } from "../../services/calls/payer.ts";
import { Legs } from "../../services/compose/legs.ts";
import { authorize } from "../../services/keys/pass.ts";
import { encodeInPieces } from "../../services/memory/encode.ts";
import { withJsonBody } from "../../services/memory/json.ts";
import { APP, splitApp } from "../apps/header.ts";
import { DECISION_TAG, MAX_COST } from "../calls/model-route.ts";
import { approachOf, LANE } from "../lanes/approach.ts";
import { errorResponse } from "../middleware/errors.ts";
import { PROJECT, projectOf } from "../projects/header.ts";
import { type HeaderGrant, type Route, route } from "../route.ts";
import { TRACEPARENT } from "../shaping/traceparent.ts";
import { whileCallerStays } from "./slow-reply.ts";

const CONTENT: Grant = {
  class: "content",
  use: "Read in memory to make each leg's prompt, which goes to a provider as a call of its own. An answer may be a part of the next leg's prompt.",
  kept: "For each leg: counts, codes and salted hashes, in generations and ledger. None of the text, and no vector.",
};

const REFUSALS = {
  "Idempotency-Key": "covers one charge, and this request makes several",
  "X-Waybill-Cache": "the legs do not use the response cache",
  "X-Waybill-Change": "is for a call paid with blind tokens",
};

const REFUSED: HeaderGrant = {
  names: ["idempotency-key", "x-waybill-cache", CHANGE_HEADER],
  class: "setting",
  use: "Only their presence is read, and refused, since this route would not keep to them.",
  kept: "Nothing.",
};

const HEADERS = { "content-type": "application/json", "cache-control": "no-store" };

interface Composed<Body extends z.ZodType<{ include_bytes: boolean }>, Result extends z.ZodObject> {
  path: string;
  summary: string;
  body: Body;
  /** The fields of the body that are the route's own. The rest are `settings`, as the caller wrote them. */
  ownFields: string[];
  result: Result;
  run(legs: Legs, request: z.output<Body>, settings: JsonObject): Promise<z.input<Result>>;
}

/** A route that makes several calls for one request. Its reply, and any error after the first, has their bill. */
export function composedRoute<Body extends z.ZodType<{ include_bytes: boolean }>, Result extends z.ZodObject>(
  composed: Composed<Body, Result>,
): Route {
  const { path, summary, ownFields, result } = composed;
  const Reply: z.ZodType = z.object({ data: z.object({ id: z.string(), ...result.shape, ...Bill.shape }) });
  const isSetting = ([field]: [string, unknown]) => ![...ownFields, "include_bytes"].includes(field);
  const declared: Route = route({
    method: "post",
    path,
    summary,
    access: "call",
    reads: { body: CONTENT, headers: [LANE, PROJECT, DECISION_TAG, MAX_COST, APP, TRACEPARENT, REFUSED] },
    body: composed.body as z.ZodType,
    reply: Reply,
    async handle({ ctx, caller, body, releaseBody, headers: sent, arrival, signal }) {
      if ("tokens" in caller)
        return fail(
          "unsupported_request",
          "Blind tokens pay for one call, and this makes several. Use an API key.",
        );
      // Cutting and ranking documents comes before the first ADMIT.
      const { settings: key } = await authorize(ctx, caller, "call");
      refuseWhatIsNotKeptTo(sent, body);
      const { headers, named } = splitApp(sent);
      const departure = new AbortController();
      const run = (json: unknown) => {
        releaseBody();
        const request = validate(composed.body, json);
        const legs = new Legs(ctx, {
          payer: withApp(keyPayer(ctx, caller, projectOf(headers)), named),
          key,
          approach: approachOf(headers, arrival),
          signal: AbortSignal.any([signal, departure.signal]),
          decisionTag: readDecisionTag(headers["x-waybill-decision-tag"]),
          traceparent: headers.traceparent,
          maxCostPico: readMaxCost(headers["x-waybill-max-cost"]),
          includeBytes: request.include_bytes,
        });
        const settings = Object.fromEntries(Object.entries(json as JsonObject).filter(isSetting));
        return composed
          .run(legs, request, settings)
          .then(
            (result) => {
              const bytes = encodeInPieces({ data: { id: legs.id, ...result, ...legs.bill } });
              return new Response(countedBody(ctx, bytes), { headers: HEADERS });
            },
            (error) => Promise.reject(legs.withBill(error)),
          )
          .finally(() => legs.end());
      };
      const reply = withJsonBody(ctx, body, run, MAX_COMPOSED_HEAP_BYTES).catch((error) =>
        errorResponse(error, declared),
      );
      return whileCallerStays(ctx, reply, departure);
    },
  });
  return declared;
}

function refuseWhatIsNotKeptTo(headers: Record<string, string>, body: Uint8Array): void {
  for (const [param, reason] of Object.entries(REFUSALS))
    if (param.toLowerCase() in headers)
      fail("unsupported_request", `${param}: ${reason}. Leave it out.`, { param });
  if (body.length > MAX_COMPOSED_BYTES)
    fail(
      "body_too_large",
      `The body is over this route's limit of ${MAX_COMPOSED_BYTES / 1024 / 1024} MB. Send less.`,
    );
}
