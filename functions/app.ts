import { Hono, type Context as HonoContext } from "hono";
import { createContext } from "../services/context.ts";
import type { Env } from "../services/env.ts";
import { forgetOldKeys } from "../services/ohttp/keys.ts";
import { forgetTokenKeys } from "../services/tokens/keys.ts";
import { arrivalOf } from "./middleware/arrival.ts";
import { discardBody } from "./middleware/body.ts";
import { allowOrigin, preflight } from "./middleware/cors.ts";
import { errorResponse } from "./middleware/errors.ts";
import type { Route } from "./route.ts";
import { patternOf, serve } from "./serve.ts";

export type App = Hono<{ Bindings: Env }>;
export type Incoming = HonoContext<{ Bindings: Env }>;

export function createApp(routes: Route[]): App {
  const app = new Hono<{ Bindings: Env }>({ strict: false });
  for (const route of routes) {
    app.on(route.method, patternOf(route), async (request) => {
      const response = await serveOuter(route, request).catch((error) => errorResponse(error, route));
      if (!response.ok) await discardBody(request.req.raw);
      return allowOrigin(request.req.raw, response);
    });
  }
  app.options("*", ({ req }) => preflight(req.raw));
  // hono's own handler would log the error, and with it whatever the error quotes.
  app.onError((error) => errorResponse(error, null));
  return app;
}

async function serveOuter(route: Route, { req, env, executionCtx }: Incoming): Promise<Response> {
  const ctx = createContext(env, executionCtx);
  forgetOldKeys(Date.now());
  forgetTokenKeys(Date.now());
  return serve(route, req, { ctx, signal: req.raw.signal, ...arrivalOf(ctx, req.raw.headers) });
}
