import type { HonoRequest } from "hono";
import * as z from "zod";
import { parseJsonBody } from "../core/json/parse.ts";
import { validate } from "../core/json/validate.ts";
import type { Arrival } from "../core/lanes/lanes.ts";
import type { Context } from "../services/context.ts";
import { authenticate } from "./middleware/authenticate.ts";
import { readBody, streamBody } from "./middleware/body.ts";
import type { Keyless, Route } from "./route.ts";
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
  const body = await declaredBody(route, req.raw);
  const headers = declaredHeaders(route, req.raw);
  const origin = () => new URL(req.url).origin;
  const input = { ctx, caller, params, query, body, address, headers, arrival, origin, signal };
  const result = await (isForSale ? route.sell?.(input as Keyless) : route.handle(input));
  if (result instanceof Response) return result;
  return Response.json(result, { status: route.status, headers: { "cache-control": "no-store" } });
}

async function declaredBody(
  { reads, body, access, maxBodyBytes }: Route,
  request: Request,
): Promise<unknown> {
  if (!reads?.body) return undefined;
  if (reads.streamedAs) return streamBody(request);
  const bytes = await readBody(request, maxBodyBytes);
  return body && access !== "call" ? validate(body, jsonOf(body, bytes)) : bytes;
}

/** A route whose body is optional takes an empty one as none. */
function jsonOf(schema: z.ZodType, bytes: Uint8Array): unknown {
  return bytes.length === 0 && schema instanceof z.ZodOptional ? undefined : parseJsonBody(bytes);
}

function declaredHeaders({ reads }: Route, { headers }: { headers: Headers }): Record<string, string> {
  const sent = (reads?.headers ?? []).flatMap(({ names }) => names).filter((name) => headers.has(name));
  return Object.fromEntries(sent.map((name) => [name, headers.get(name) ?? ""]));
}
