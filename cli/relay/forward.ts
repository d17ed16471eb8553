import http, { type IncomingMessage, type ServerResponse } from "node:http";
import https from "node:https";
import type { Readable } from "node:stream";
import { MAX_ENCAPSULATED_BYTES } from "../../core/ohttp/protocol.ts";
import { HOUR_MS, SECOND_MS } from "../../core/time.ts";

/** A whole reply is silent until the model has finished. Node's `fetch` would give up after five minutes. */
const SILENCE_MS = HOUR_MS;
/** Less than a server's own patience: a request that met a closing connection could not safely be sent again. */
const IDLE_MS = 4 * SECOND_MS;
const REPLY_HEADERS = ["content-type", "content-length", "incremental", "retry-after"];

interface Outbound {
  method: string;
  headers: Record<string, string>;
  body: Readable | null;
}

/** After `relayed` and `refused_by_gateway`, the gateway's reply is on its way to the caller. */
type Outcome = "relayed" | "refused_by_gateway" | "too_large" | "failed";

export type Forward = (
  outbound: Outbound,
  caller: ServerResponse,
  added: Record<string, string>,
) => Promise<Outcome>;

/** Streams both ways, with back-pressure. It follows no redirect and never tries again. */
export function forwardTo(gateway: URL, key: string | undefined): Forward {
  const client = gateway.protocol === "https:" ? https : http;
  const agent = new client.Agent({ keepAlive: true, timeout: IDLE_MS });
  const credential = key && { authorization: `Bearer ${key}` };

  return ({ method, headers, body }, caller, added) =>
    new Promise((resolve) => {
      const request = client.request(gateway, {
        method,
        agent,
        timeout: SILENCE_MS,
        headers: { ...headers, ...credential },
      });
      const stop = (outcome: Outcome) => {
        resolve(outcome);
        request.destroy();
      };
      request.on("error", () => stop("failed")).on("timeout", () => stop("failed"));
      caller.on("close", () => caller.writableFinished || stop("failed"));
      request.on("response", (reply) => {
        const status = reply.statusCode ?? 502;
        if (status >= 300 && status < 400) return stop("failed");
        caller.writeHead(status, { ...added, ...passedHeaders(reply) });
        reply.on("error", () => caller.destroy()).pipe(caller);
        resolve(status < 300 ? "relayed" : "refused_by_gateway");
      });

      if (!body) return void request.end();
      let size = 0;
      body.on("data", (piece: Buffer) => {
        size += piece.length;
        if (size > MAX_ENCAPSULATED_BYTES) stop("too_large");
      });
      body.pipe(request);
    });
}

function passedHeaders({ headers }: IncomingMessage) {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => REPLY_HEADERS.includes(name)));
}
