import { Hono, type Context as HonoContext } from "hono";
import type { ErrorStyle } from "../core/dialects/codec.ts";
import { quoted } from "../core/text.ts";
import { createContext } from "../services/context.ts";
import type { Env } from "../services/env.ts";
import { forgetOldKeys } from "../services/ohttp/keys.ts";
import { forgetTokenKeys } from "../services/tokens/keys.ts";
import { arrivalOf } from "./middleware/arrival.ts";
import { discardBody } from "./middleware/body.ts";
import { allowOrigin, preflight } from "./middleware/cors.ts";
import { errorResponse, errorStyleNear, problemResponse } from "./middleware/errors.ts";
import type { Route } from "./route.ts";
import { patternOf, serve } from "./serve.ts";

type Request = HonoContext<{ Bindings: Env }>;

export function createApp(routes: Route[]): Hono<{ Bindings: Env }> {
  const app = new Hono<{ Bindings: Env }>({ strict: false });
  for (const route of routes) {
    app.on(route.method, patternOf(route), async (request) => {
      const response = await serveOuter(route, request).catch((error) => errorResponse(error, route));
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

async function serveOuter(route: Route, { req, env, executionCtx }: Request): Promise<Response> {
  const ctx = createContext(env, executionCtx);
  forgetOldKeys(Date.now());
  forgetTokenKeys(Date.now());
  return serve(route, req, { ctx, signal: req.raw.signal, ...arrivalOf(ctx, req.raw.headers) });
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
  const isRead = req.method === "GET" || req.method === "HEAD";
  const page = isRead ? await env.ASSETS.fetch(new URL(req.url).origin + req.path) : null;
  if (page?.ok) return page;
  const message = `There is no route ${req.method} ${quoted(req.path)}. A client's base URL ends in /v1, and /openapi.json lists the routes.`;
  return problemResponse({ type: "not_found", message }, style);
}
