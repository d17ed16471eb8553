import type { HonoRequest } from "hono";
import * as z from "zod";
import { validate } from "../core/json/validate.ts";
import type { Arrival } from "../core/lanes/lanes.ts";
import type { Context } from "../services/context.ts";
import { authenticate } from "./middleware/authenticate.ts";
import { Body } from "./middleware/body.ts";
import type { Access, CallerFor, Keyless, Route } from "./route.ts";
import { admitBuyer } from "./x402/buyers.ts";

/** How a request reached us, which for an encapsulated one is not for the request itself to say. */
export interface Visit {
  ctx: Context;
  arrival: Arrival;
  address(): string | null;
  signal: AbortSignal;
}

/** A route's path for hono. A model's id and a tile's path have slashes of their own. */
export function patternOf({ path }: Route): string {
  return path.replace(/\{(model|tile)\}/, ":$1{.+}").replace(/\{(\w+)\}/g, ":$1");
}

/** The caller is known before anything that it sent is read. */
export async function serve(route: Route, req: HonoRequest, visit: Visit): Promise<Response> {
  const { ctx, arrival, signal } = visit;
  const isForSale = route.sell && (await admitBuyer(visit, req.raw.headers));
  const caller = isForSale ? null : await authenticate(visit, req.raw.headers, route.access);
  const address = route.reads?.address && visit.address;
  if (route.gate) await route.gate(ctx, address?.() ?? null);
  const params = route.params && validate(route.params, req.param(), "path");
  const query = route.query && validate(route.query, req.query(), "query");
  ctx.memory.hasCaller = true;
  const sent = new Body(req.raw, ctx.memory, senderOf(route, caller));
  try {
    const body = await declaredBody(route, sent, caller !== null);
    const headers = declaredHeaders(route, req.raw);
    const origin = () => new URL(req.url).origin;
    const releaseBody = () => sent.release();
    const input = {
      ctx,
      caller,
      params,
      query,
      body,
      releaseBody,
      address,
      headers,
      arrival,
      origin,
      signal,
    };
    const result = await (isForSale ? route.sell?.(input as Keyless) : route.handle(input));
    if (result instanceof Response) return result;
    return Response.json(result, { status: route.status, headers: { "cache-control": "no-store" } });
  } finally {
    sent.release();
  }
}

function senderOf({ access }: Route, caller: CallerFor<Access>): string {
  if (caller) return "tokens" in caller ? "token bearers" : caller.accountId;
  return access === "operator" || access === "telegram" ? access : "strangers";
}

async function declaredBody(
  { reads, body, access, maxBodyBytes }: Route,
  sent: Body,
  hasKey: boolean,
): Promise<unknown> {
  if (!reads?.body) return undefined;
  if (reads.streamedAs) return hasKey ? sent.upload() : sent.pieces();
  const bytes = await sent.bytes(maxBodyBytes);
  if (!body || access === "call") return bytes;
  // A route whose body is optional takes an empty one as none.
  return validate(body, bytes.length === 0 && body instanceof z.ZodOptional ? undefined : sent.json(bytes));
}

function declaredHeaders({ reads }: Route, { headers }: { headers: Headers }): Record<string, string> {
  const sent = (reads?.headers ?? []).flatMap(({ names }) => names).filter((name) => headers.has(name));
  return Object.fromEntries(sent.map((name) => [name, headers.get(name) ?? ""]));
}
