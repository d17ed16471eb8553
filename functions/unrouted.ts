import { quoted } from "../core/text.ts";
import type { App, Incoming } from "./app.ts";
import { discardBody } from "./middleware/body.ts";
import { allowOrigin } from "./middleware/cors.ts";
import { errorStyleNear, problemResponse } from "./middleware/errors.ts";
import type { Route } from "./route.ts";

/** Answers a request that no route takes: with a page of the site, or with what is wrong. */
export async function unrouted(app: App, { req, env }: Incoming, routes: Route[]): Promise<Response> {
  const style = errorStyleNear(req.path, routes);
  await discardBody(req.raw);
  const methods = ["GET", "POST", "PUT", "PATCH", "DELETE"].filter(
    (method) => app.router.match(method, req.path)[0].length > 0,
  );
  if (methods.length > 0) {
    const message = `This route does not take ${req.method}. Use ${methods.join(" or ")}.`;
    const response = problemResponse({ type: "method_not_allowed", message }, style);
    response.headers.set("allow", methods.join(", "));
    return allowOrigin(req.raw, response);
  }
  const isRead = req.method === "GET" || req.method === "HEAD";
  const page = isRead ? await env.ASSETS.fetch(new URL(req.url).origin + req.path) : null;
  if (page?.ok) return page;
  const message = `There is no route ${req.method} ${quoted(req.path)}. A client's base URL ends in /v1, and /openapi.json lists the routes.`;
  return allowOrigin(req.raw, problemResponse({ type: "not_found", message }, style));
}
