import * as z from "zod";
import { fail } from "../../core/errors.ts";
import type { Arrival } from "../../core/lanes/lanes.ts";
import { networkOf } from "../../core/net/network.ts";
import { writeKeyList } from "../../core/ohttp/key-config.ts";
import { DATE_WINDOW_MS } from "../../core/ohttp/lifetimes.ts";
import {
  DATE_PROBLEM,
  FORMATS,
  formatOf,
  GATEWAY_PATH,
  KEY_PROBLEM,
  KEYS_TYPE,
  PROBLEM_TYPE,
} from "../../core/ohttp/protocol.ts";
import { formatDuration } from "../../core/time.ts";
import type { Context } from "../../services/context.ts";
import { type Rate, withinRate } from "../../services/limiter/rates.ts";
import { publishedKeys } from "../../services/ohttp/keys.ts";
import { type Contents, receive } from "../../services/ohttp/receive.ts";
import { identifyRelay } from "../../services/ohttp/relays.ts";
import { encapsulate } from "../../services/ohttp/reply.ts";
import { errorResponse, errorStyleNear, problemResponse } from "../middleware/errors.ts";
import { type HeaderGrant, type Route, route } from "../route.ts";
import { type Dispatch, dispatcher } from "./inner.ts";

const REQUEST_TYPES = FORMATS.map(({ requestType }) => requestType);
const Bytes = z.string().meta({ format: "binary" });

const RELAY_KEY: HeaderGrant = {
  names: ["authorization"],
  class: "setting",
  use: "A relay's key, as a bearer token. It is checked against relay_keys.",
  kept: "Nothing but that relay's count of requests, in memory.",
};

const FORMAT: HeaderGrant = {
  names: ["content-type"],
  class: "setting",
  use: "Says whether the request is whole or in chunks.",
  kept: "Nothing.",
};

function requireOhttp({ config }: Context): void {
  if (!config.OHTTP) fail("not_found", "This gateway's operator has turned Oblivious HTTP off.");
}

export const getKeyConfigs = route({
  method: "get",
  path: GATEWAY_PATH,
  summary: "Read the Oblivious HTTP keys: today's, then tomorrow's",
  access: "public",
  reads: { headers: [RELAY_KEY] },
  reply: Bytes,
  replyType: KEYS_TYPE,
  async handle({ ctx, headers }) {
    requireOhttp(ctx);
    await identifyRelay(ctx, headers.authorization);
    const list = writeKeyList(await publishedKeys(ctx));
    return new Response(list, { headers: { "content-type": KEYS_TYPE, "cache-control": "no-cache" } });
  },
});

/** `routes` is a function because this route is one of them. */
export function gateway(routes: () => Route[]): Route {
  let dispatch: Dispatch | undefined;
  return route({
    method: "post",
    path: GATEWAY_PATH,
    summary: "Serve a request that is encapsulated by Oblivious HTTP",
    access: "public",
    reads: {
      streamedAs: REQUEST_TYPES.join(", "),
      body: {
        class: "content",
        use: "Decrypted in memory. Its Date is checked, and it is given to the route that it names, with no address.",
        kept: "A keyed digest of its one-time public key, in a Limiter, and whatever that route keeps.",
      },
      address: {
        class: "address",
        use: "Limits the rate of requests that come through neither a relay with a key nor the onion proxy.",
        kept: "A count under a keyed digest that changes daily, in memory only.",
      },
      headers: [FORMAT, RELAY_KEY],
    },
    body: Bytes,
    reply: Bytes,
    replyType: FORMATS.map(({ replyType }) => replyType).join(", "),
    async handle({ ctx, body, headers, address, arrival: outer, signal }) {
      requireOhttp(ctx);
      const { arrival, rate } = await senderOf(ctx, headers.authorization, outer, address);
      const format =
        formatOf(headers["content-type"]) ??
        fail("unsupported_media_type", `Content-Type must be ${REQUEST_TYPES.join(" or ")}.`);
      const received = await withinRate(ctx, rate, () => receive(ctx, format, body));
      if (received.kind === "wrong_key") return wrongKey(received.reason);

      dispatch ??= dispatcher(routes());
      const reply =
        received.kind === "fresh"
          ? dispatch(received.request, { ctx, arrival, address: () => null, signal })
          : Promise.resolve(refusal(received, routes()));
      // A closure over `received` would keep the request's plaintext, of up to 19 MB, until the model had answered.
      const { exchange } = received;
      const seal = (inner: Response) => encapsulate(ctx, exchange, inner);
      return reply.then(seal).catch((error) => seal(errorResponse(error, null)));
    },
  });
}

async function senderOf(
  ctx: Context,
  authorization: string | undefined,
  outer: Arrival,
  address: () => string | null,
): Promise<{ arrival: Arrival; rate: Rate }> {
  const relay = await identifyRelay(ctx, authorization);
  if (relay)
    return { arrival: "relay", rate: { of: ["ohttp", relay.id], rpm: relay.rpm, who: "This relay" } };
  const rpm = ctx.config.OHTTP_ADDRESS_RPM;
  if (outer === "onion")
    return { arrival: outer, rate: { of: ["ohttp", outer], rpm, who: "The onion service" } };
  return { arrival: "ohttp", rate: { of: ["ohttp", networkOf(address())], rpm, who: "This address" } };
}

function refusal(contents: Exclude<Contents, { kind: "fresh" }>, routes: Route[]): Response {
  if (contents.kind === "refused")
    return problemResponse(contents.problem, errorStyleNear(contents.path, routes));
  const detail = `Date must be within ${formatDuration(DATE_WINDOW_MS)} of this reply's. The request was not run.`;
  return rfcProblem(DATE_PROBLEM, "The request's date is out of range", detail);
}

function wrongKey(reason: string): Response {
  const detail = `The request was not run: ${reason}. GET ${GATEWAY_PATH} gives today's key.`;
  return rfcProblem(KEY_PROBLEM, "The key configuration is not current", detail);
}

function rfcProblem(type: string, title: string, detail: string): Response {
  const headers = {
    "content-type": PROBLEM_TYPE,
    "cache-control": "no-store",
    date: new Date(Date.now()).toUTCString(),
  };
  return Response.json({ type, title, detail }, { status: 400, headers });
}
