import type { HttpBindings } from "@hono/node-server";
import { RESPONSE_ALREADY_SENT } from "@hono/node-server/utils/response";
import { type Context, Hono } from "hono";
import {
  FORMATS,
  formatOf,
  GATEWAY_PATH,
  headersOf,
  KEYS_TYPE,
  MAX_ENCAPSULATED_BYTES,
  PROBLEM_TYPE,
} from "../../core/ohttp/protocol.ts";
import type { Forward } from "./forward.ts";

/** All that a relay keeps. */
export interface Counters {
  /** Requests that the gateway answered with a success. */
  relayed: number;
  refused_by_gateway: number;
  refused_by_relay: number;
  /** The gateway gave no usable answer, or the caller left first. */
  failed: number;
}

type Env = { Bindings: HttpBindings };

const TOO_LARGE = `The body is over the limit of ${MAX_ENCAPSULATED_BYTES / 1024 / 1024} MB.`;

/** A page of any origin may call. A relay has no authority of a caller's to lend it. */
const EVERY_REPLY = {
  "cache-control": "no-store",
  "access-control-allow-origin": "*",
  "access-control-allow-headers": "content-type, incremental",
  "access-control-expose-headers": "retry-after",
  "access-control-max-age": "86400",
};

function problem(status: number, detail: string): Response {
  return Response.json({ detail }, { status, headers: { ...EVERY_REPLY, "content-type": PROBLEM_TYPE } });
}

/** An Oblivious Relay Resource (RFC 9458, section 6.2). It makes its own headers, and copies none. */
export function createRelay(forward: Forward, counters: Counters): Hono<Env> {
  function refuse(status: number, detail: string): Response {
    counters.refused_by_relay++;
    return problem(status, detail);
  }

  async function pass({ env }: Context<Env>, method: "GET" | "POST", headers: Record<string, string>) {
    const body = method === "POST" ? env.incoming : null;
    const outcome = await forward({ method, headers, body }, env.outgoing, EVERY_REPLY);
    if (outcome === "too_large") return refuse(413, TOO_LARGE);
    counters[outcome]++;
    if (outcome !== "failed") return RESPONSE_ALREADY_SENT;
    return problem(502, "The gateway did not answer, or answered with a redirect. The request may have run.");
  }

  const paths = ["/", GATEWAY_PATH];
  const app = new Hono<Env>();
  app.on("GET", paths, (context) => pass(context, "GET", { accept: KEYS_TYPE }));
  app.on("POST", paths, (context) => {
    const format = formatOf(context.req.header("content-type"));
    if (!format)
      return refuse(
        415,
        `Content-Type must be ${FORMATS.map(({ requestType }) => requestType).join(" or ")}.`,
      );
    const length = Number(context.req.header("content-length"));
    if (length > MAX_ENCAPSULATED_BYTES) return refuse(413, TOO_LARGE);
    const sized = length >= 0 && { "content-length": String(length) };
    return pass(context, "POST", { ...headersOf(format, format.requestType), ...sized });
  });
  app.on("OPTIONS", paths, () => new Response(null, { status: 204, headers: EVERY_REPLY }));
  app.notFound(() =>
    refuse(404, "This is an Oblivious HTTP relay. GET / gives keys, and POST / takes a request."),
  );
  // hono's own handler would log the error.
  app.onError(() => problem(500, "The relay failed."));
  return app;
}
