import { Hono, type Context as HonoContext } from "hono";
import { z } from "zod";
import type { ErrorStyle } from "../core/dialects/codec.ts";
import { parseJsonBody } from "../core/json/parse.ts";
import { validate } from "../core/json/validate.ts";
import { quoted } from "../core/text.ts";
import { createContext } from "../services/context.ts";
import type { Env } from "../services/env.ts";
import { authenticate } from "./middleware/authenticate.ts";
import { discardBody, readBody, streamBody } from "./middleware/body.ts";
import { allowOrigin, preflight } from "./middleware/cors.ts";
import { errorResponse, errorStyleNear, problemResponse } from "./middleware/errors.ts";
import type { Route } from "./route.ts";

type Request = HonoContext<{ Bindings: Env }>;

export function createApp(routes: Route[]): Hono<{ Bindings: Env }> {
  const app = new Hono<{ Bindings: Env }>({ strict: false });
  // A model's id and a tile's path have slashes of their own.
  const pattern = ({ path }: Route) =>
    path.replace(/\{(model|tile)\}/, ":$1{.+}").replace(/\{(\w+)\}/g, ":$1");
  for (const route of routes) {
    app.on(route.method, pattern(route), async (request) => {
      const response = await serve(route, request).catch((error) => errorResponse(error, route));
      if (!response.ok) await discardBody(request.req.raw);
      return allowOrigin(request.req.raw, response);
    });
  }
  app.options("*", ({ req }) => preflight(req.raw));
  app.notFound((request) => unrouted(app, request, errorStyleNear(request.req.path, routes)));
  // hono's own handler would log the error, and with it whatever the error quotes.
  app.onError((error) => errorResponse(error, null));
  return app;
}

/** The caller is known before anything that it sent is read. */
async function serve(route: Route, { req, env, executionCtx }: Request): Promise<Response> {
  const ctx = createContext(env, executionCtx);
  const caller = await authenticate(ctx, req.raw.headers, route.access);
  const params = route.params && validate(route.params, req.param(), "path");
  const query = route.query && validate(route.query, req.query(), "query");
  const body = await declaredBody(route, req.raw);
  const address = route.reads?.address && (() => req.header("cf-connecting-ip") ?? null);
  const headers = declaredHeaders(route, req.raw);
  const result = await route.handle({
    ctx,
    caller,
    params,
    query,
    body,
    address,
    headers,
    arrival: "direct",
    signal: req.raw.signal,
  });
  if (result instanceof Response) return result;
  return Response.json(result, { status: route.status, headers: { "cache-control": "no-store" } });
}

async function declaredBody({ reads, body, access }: Route, request: globalThis.Request): Promise<unknown> {
  if (!reads?.body) return undefined;
  if (reads.streamedAs) return streamBody(request);
  const bytes = await readBody(request);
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

async function unrouted(
  app: Hono<{ Bindings: Env }>,
  { req, env }: Request,
  style: ErrorStyle,
): Promise<Response> {
  await discardBody(req.raw);
  const methods = ["GET", "POST", "PUT", "PATCH", "DELETE"].filter(
    (method) => app.router.match(method, req.path)[0].length > 0,
  );
  if (methods.length > 0) {
    const message = `This route does not take ${req.method}. Use ${methods.join(" or ")}.`;
    const response = problemResponse({ type: "method_not_allowed", message }, style);
    response.headers.set("allow", methods.join(", "));
    return response;
  }
  const page = req.method === "GET" ? await env.ASSETS.fetch(new URL(req.url).origin + req.path) : null;
  if (page?.ok) return page;
  const message = `There is no route ${req.method} ${quoted(req.path)}. A client's base URL ends in /v1, and /openapi.json lists the routes.`;
  return problemResponse({ type: "not_found", message }, style);
}
